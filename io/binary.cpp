#include "io/binary.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/hash.hpp"
#include "core/kernel/allowance.hpp"
#include "core/kernel/cubin.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/ptx.hpp"
#include "core/kernel/toolkit.hpp"
#include "io/fatbin_reader.hpp"
#include "io/file_source.hpp"
#include "io/in_order.hpp"

namespace gpuprobe {
namespace {

using Kernels = std::vector<Kernel>;

struct DeviceCode {
  std::vector<Fatbin> loaded;
  // Separately compiled code, which a linked program keeps so that the driver can link it again.
  std::vector<Fatbin> relocatable;
};

bool is_windows_program(std::string_view start) {
  constexpr Offset kHeaderPointer = 0x3c;
  constexpr std::uint32_t kSignature = 'P' | 'E' << 8;
  return start.starts_with("MZ") &&
         load<std::uint32_t>(start, load<std::uint32_t>(start, kHeaderPointer)) == kSignature;
}

// A COFF object for x64 or Arm64, or the longer header of /bigobj and /GL.
bool is_windows_object(std::string_view start) {
  constexpr Offset kOptionalHeaderSize = 16;
  const auto machine = load<std::uint16_t>(start);
  return load<std::uint32_t>(start) == 0xFFFF0000 ||
         ((machine == 0x8664 || machine == 0xAA64) &&
          load<std::uint16_t>(start, kOptionalHeaderSize) == 0);
}

// Host code whose sections are not read. All of it is searched for fatbins.
bool is_other_host_code(std::string_view start) {
  const bool mach_o = start.starts_with("\xCF\xFA\xED\xFE");
  const bool other_elf = Elf::recognises(start) && start.size() >= sizeof(Elf32_Ehdr) &&
                         !Elf::is_cubin(start) &&
                         (start[EI_CLASS] != ELFCLASS64 || start[EI_DATA] != ELFDATA2LSB);
  return is_windows_program(start) || is_windows_object(start) || mach_o || other_elf;
}

Error unrecognised(std::string_view start) {
  if (start.empty()) return not_found("the file is empty");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    return not_found("the file is UTF-16; save it as UTF-8");
  }
  if (start.find("__global__") != start.npos || start.find("#include") != start.npos)
    return not_found("not a CUDA binary but source code; compile it, and give what nvcc writes");
  return not_found("not a CUDA binary: no program, library, object, fatbin, cubin or PTX");
}

// Where libraries and bin2c keep fatbins that they load themselves.
bool may_embed_fatbins(const Elf64_Shdr& section, std::string_view name) {
  return section.sh_type == SHT_PROGBITS &&
         (name == ".cask_resource" || name.starts_with(".rodata") || name.starts_with(".data") ||
          name == ".lrodata" || name == ".ldata");
}

bool has_large_fatbin_section(const Elf& elf) {
  return std::ranges::any_of(elf.sections(), [&](const Elf64_Shdr& section) {
    return elf.name_of(section) == ".nv_fatbin" && section.sh_size >= kLargeLibrary;
  });
}

Result<DeviceCode> find_device_code(const ByteSource& source, const Elf& elf, bool search_data) {
  DeviceCode code;
  if (elf.sections().empty()) code.loaded = GPUPROBE_TRY(find_fatbins(source, 0, source.size()));
  Offset searched = 0;
  for (const Elf64_Shdr& section : elf.sections()) {
    const std::string_view name = elf.name_of(section);
    const bool relocatable = name == "__nv_relfatbin";
    const bool dedicated = (relocatable || name == ".nv_fatbin") && section.sh_type != SHT_NOBITS;
    if (!dedicated && !(search_data && may_embed_fatbins(section, name))) continue;
    const auto read = dedicated ? read_fatbins : find_fatbins;
    for (Fatbin& fatbin : GPUPROBE_TRY(read(source, section.sh_offset, section.sh_size))) {
      (relocatable ? code.relocatable : code.loaded).push_back(std::move(fatbin));
    }
    searched += section.sh_size;
    if (searched > source.size()) return invalid("damaged: its sections overlap");
  }
  // Linking turned the relocatable cubins into loaded ones. Only the PTX adds anything.
  if (elf.header().e_type != ET_REL && !code.loaded.empty()) {
    for (Fatbin& fatbin : code.relocatable) {
      fatbin.has_lto = false;
      std::erase_if(fatbin.entries, [](auto& one) { return one.target.kind != ImageKind::kPtx; });
    }
  }
  return code;
}

// Joins separately compiled kernels to the linked modules that hold them.
class Relocatables {
 public:
  void add(Kernels&& kernels) {
    for (Kernel& kernel : kernels) by_name_[kernel.name].push_back(std::move(kernel));
  }

  Result<> join_to(Kernels& linked, Allowance& allowance) const {
    if (by_name_.empty()) return {};
    Kernels sources;
    std::unordered_map<std::string_view, const Kernel*> joined;
    for (const Kernel& kernel : linked) {
      const auto found = by_name_.find(kernel.name);
      if (found == by_name_.end() || !joined.emplace(kernel.name, &kernel).second) continue;
      for (const Kernel& source : found->second) GPUPROBE_TRY(allowance.describe(source));
      sources.insert(sources.end(), found->second.begin(), found->second.end());
    }
    add_ptx_facts(sources, linked);
    // Only the linked image shows a null call in another source file.
    for (Kernel& source : sources) {
      const Kernel& image = *joined.at(source.name);
      if (!source.null_call) source.null_call = image.null_call;
      source.unbounded_stack |= image.unbounded_stack;
    }
    linked.insert(linked.end(), sources.begin(), sources.end());
    return {};
  }

 private:
  std::unordered_map<std::string, Kernels> by_name_;
};

template <class Take>
Result<> read_each(const ByteSource& source, std::span<const Fatbin> fatbins,
                   const ReadOptions& options, const ModuleSink& sink, Take take) {
  const auto start = [&] {
    return [&, reader = FatbinReader(source, options)](std::size_t index) mutable {
      return reader.read(fatbins[index]);
    };
  };
  // Starting a thread costs more than reading a small file.
  const unsigned threads = source.size() < 4 * kMiB ? 1 : std::max(1U, sink.threads);
  return make_in_order<Kernels>(fatbins.size(), threads, start,
                                [&](std::size_t index, Kernels&& made) {
                                  if (sink.progress)
                                    sink.progress(static_cast<double>(index + 1) / fatbins.size());
                                  return made.empty() ? Result<>{} : take(std::move(made));
                                });
}

Offset unpacked_size(const DeviceCode& code) {
  Offset total = 0;
  for (const auto* fatbins : {&code.loaded, &code.relocatable}) {
    for (const Fatbin& fatbin : *fatbins) {
      for (const FatbinEntry& entry : fatbin.entries)
        total += std::min(entry.unpacked_size, kLargestImage);
    }
  }
  return total;
}

Result<> read_device_code(const ByteSource& source, const DeviceCode& code, bool linked,
                          const ReadOptions& options, const ModuleSink& sink) {
  const auto any = [&](auto test) {
    return std::any_of(code.loaded.begin(), code.loaded.end(), test) ||
           std::any_of(code.relocatable.begin(), code.relocatable.end(), test);
  };
  if (!any([](const Fatbin& fatbin) { return !fatbin.entries.empty(); })) {
    if (!any([](const Fatbin& fatbin) { return fatbin.has_lto; })) {
      return not_found("it holds no CUDA device code");
    }
    // A program links its own IR for whichever GPU it finds, but an object's is yet to be built.
    Error error =
        invalid("it holds only link-time IR (-dlto); read the program that it is linked into");
    if (linked) error.kind = ErrorKind::kNotFound;
    return error;
  }
  GPUPROBE_TRY(options.allowance->unpack(unpacked_size(code)));
  Relocatables relocatables;
  GPUPROBE_TRY(read_each(source, code.relocatable, options, sink, [&](Kernels&& kernels) {
    for (Kernel& kernel : kernels) kernel.unlinked = true;
    linked ? relocatables.add(std::move(kernels)) : sink.take(std::move(kernels));
    return Result<>{};
  }));
  return read_each(source, code.loaded, options, sink, [&](Kernels&& kernels) -> Result<> {
    GPUPROBE_TRY(relocatables.join_to(kernels, *options.allowance));
    sink.take(std::move(kernels));
    return {};
  });
}

// A program's PTX was made by the toolkit whose runtime it uses.
void add_host_facts(Kernels& kernels, bool large) {
  for (Kernel& kernel : kernels) {
    kernel.in_large_library = large;
    if (kernel.ptx_version) kernel.toolkit = cuda_for_ptx(kernel.ptx_version.value());
  }
}

// The driver can link separately compiled code again from the PTX that all of its parts have. The
// linker makes one module of them, so it is known which only if just one has no PTX of its own.
void add_relocatable_ptx(DeviceCode& code) {
  const auto lacks_ptx = [](const Fatbin& fatbin) {
    return std::ranges::none_of(fatbin.entries,
                                [](auto& one) { return one.target.kind == ImageKind::kPtx; });
  };
  if (code.relocatable.empty() || std::ranges::count_if(code.loaded, lacks_ptx) != 1) return;
  Fatbin& linked = *std::ranges::find_if(code.loaded, lacks_ptx);
  for (const FatbinEntry& entry : code.relocatable.front().entries) {
    const auto has_it = [&](const Fatbin& part) {
      return std::ranges::count(part.entries, entry.target, &FatbinEntry::target) > 0;
    };
    if (std::ranges::all_of(code.relocatable, has_it)) linked.entries.push_back(entry);
  }
}

Result<> sample_device_code(const ByteSource& source, DeviceCode code, const ReadOptions& options,
                            const ModuleSink& sink) {
  GPUPROBE_TRY(options.allowance->unpack(unpacked_size(code)));
  FatbinReader reader(source, options);
  // These are found first, since the PTX that is added next is of only one of a module's parts.
  std::vector<std::pair<const Fatbin*, Kernel>> left_out;
  for (const Fatbin& fatbin : code.loaded) {
    if (sink.targets_only) break;
    for (Kernel& kernel : GPUPROBE_TRY(reader.left_out(fatbin)))
      left_out.emplace_back(&fatbin, std::move(kernel));
  }
  add_relocatable_ptx(code);
  const auto take = [&](Kernels&& images, std::size_t modules) {
    add_host_facts(images, true);
    sink.take_sample(std::move(images), static_cast<Count>(modules));
  };
  std::map<std::string, std::vector<const Fatbin*>> alike;
  for (const Fatbin& fatbin : code.loaded) {
    std::string headers;
    for (const FatbinEntry& entry : fatbin.entries)
      headers += cat(to_text(entry.target), ' ', entry.version, ' ', entry.codec == Codec::kZstd);
    alike[headers].push_back(&fatbin);
  }
  for (auto& [headers, modules] : alike) {
    std::ranges::stable_sort(modules, {}, [](const Fatbin* fatbin) {
      return fatbin->entries.empty() ? 0 : fatbin->entries.front().unpacked_size;
    });
    // A module without kernels needs no image for the GPU.
    for (std::size_t i = 0; i < modules.size(); ++i) {
      Kernels images = GPUPROBE_TRY(reader.sample(*modules[i]));
      if (images.empty()) continue;
      take(std::move(images), modules.size() - i);
      break;
    }
  }
  for (const auto& [fatbin, kernel] : left_out) take(sample_images(*fatbin, kernel), 1);
  return {};
}

Result<BinaryFile> collect(const ByteSource& source, std::string name, const ReadOptions& options) {
  BinaryFile file;
  Count modules = 0;
  const auto take = [&](Kernels&& kernels) {
    for (Kernel& kernel : kernels) {
      kernel.module = modules;
      file.kernels.push_back(std::move(kernel));
    }
    ++modules;
  };
  GPUPROBE_TRY(read_modules(source, options, {.take = take}));
  file.summary = summarise(std::move(name), file.kernels);
  return file;
}

}  // namespace

Result<std::string_view> read_start(const ByteSource& source, std::string& buffer) {
  return source.read(0, std::min<Offset>(source.size(), kRecognisedWithin), "its start", buffer);
}

bool is_binary(std::string_view start) {
  return Elf::recognises(start) || is_fatbin(start) || is_other_host_code(start) || is_ptx(start);
}

Result<> read_modules(const ByteSource& source, const ReadOptions& options,
                      const ModuleSink& sink) {
  if (options.allowance == nullptr) {
    Allowance allowance(source.size());
    ReadOptions limited = options;
    limited.allowance = &allowance;
    return read_modules(source, limited, sink);
  }
  std::string buffer;
  const std::string_view start = GPUPROBE_TRY(read_start(source, buffer));
  if (!is_binary(start)) return unrecognised(start);
  if (const bool cubin = Elf::is_cubin(start); cubin || is_ptx(start)) {
    if (source.size() > kLargestImage) {
      return too_large("larger than the limit of ", size_text(kLargestImage));
    }
    const std::string_view bytes = GPUPROBE_TRY(source.read(0, source.size(), "the image", buffer));
    Kernels kernels = GPUPROBE_TRY(cubin ? read_cubin(bytes, options) : read_ptx(bytes, options));
    if (!kernels.empty()) sink.take(std::move(kernels));
    return {};
  }
  if (is_fatbin(start) || is_other_host_code(start)) {
    const auto read = is_fatbin(start) ? read_fatbins : find_fatbins;
    const DeviceCode code{.loaded = GPUPROBE_TRY(read(source, 0, source.size()))};
    if (sink.take_sample && unpacked_size(code) >= kLargeLibrary)
      return sample_device_code(source, code, options, sink);
    return read_device_code(source, code, false, options, sink);
  }
  const Elf elf = GPUPROBE_TRY(Elf::read(source));
  // The search reads hundreds of megabytes of cuBLAS, only to find the same targets again.
  const bool search_data = !(sink.targets_only && has_large_fatbin_section(elf));
  const DeviceCode code = GPUPROBE_TRY(find_device_code(source, elf, search_data));
  const bool linked = elf.header().e_type != ET_REL && !code.loaded.empty();
  const bool large = unpacked_size(code) >= kLargeLibrary;
  if (large && linked && sink.take_sample) return sample_device_code(source, code, options, sink);
  ModuleSink hosted = sink;
  hosted.take = [&](Kernels&& kernels) {
    add_host_facts(kernels, large);
    sink.take(std::move(kernels));
  };
  return read_device_code(source, code, linked, options, hosted);
}

Binary summarise(std::string name, std::span<const Kernel> kernels) {
  Binary summary{.name = std::move(name)};
  std::string ids;
  for (const Kernel& kernel : kernels) {
    auto& images = summary.images;
    if (std::find(images.begin(), images.end(), kernel.arch) == images.end()) {
      images.push_back(kernel.arch);
    }
    summary.kernels.push_back(kernel.id);
    ids += kernel.id;
  }
  sort_targets(summary.images);
  summary.id = hash_of(ids);
  return summary;
}

Result<BinaryFile> read_binary(const std::string& path, const ReadOptions& options) {
  const std::unique_ptr<ByteSource> source = GPUPROBE_TRY(open_source(path));
  return at(path, collect(*source, path.substr(path.rfind('/') + 1), options));
}

Result<BinaryFile> read_binary_bytes(std::string_view bytes, const ReadOptions& options) {
  return collect(MemorySource(bytes), "", options);
}

}  // namespace gpuprobe
