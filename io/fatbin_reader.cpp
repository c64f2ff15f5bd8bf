#include "io/fatbin_reader.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "core/kernel/cubin.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/ptx.hpp"

namespace gpuprobe {
namespace {

using ByName = std::unordered_map<std::string_view, std::vector<Kernel*>>;

// Code under `#if __CUDA_ARCH__` can leave a kernel out of some of its module's images.
Result<> mark_absences(const Fatbin& fatbin, const ByName& by_name, Allowance& allowance) {
  std::vector<std::string> targets;
  for (const FatbinEntry& entry : fatbin.entries) targets.push_back(to_text(entry.target));
  sort_targets(targets);
  for (const auto& [name, images] : by_name) {
    if (images.size() == fatbin.entries.size()) continue;
    GPUPROBE_TRY(allowance.describe(images.size() * targets.size() * sizeof(std::string)));
    std::vector<std::string> absent = targets;
    for (const Kernel* image : images) std::erase(absent, image->arch);
    for (Kernel* image : images) image->absent_from = absent;
  }
  return {};
}

Result<> demangle_once_each(const ByName& by_name, Allowance& allowance) {
  for (const auto& [name, images] : by_name) {
    const std::string demangled = demangle(images.front()->name);
    GPUPROBE_TRY(allowance.describe(images.size() * demangled.size()));
    for (Kernel* image : images) image->demangled = demangled;
  }
  return {};
}

// Whether a cubin was compiled under the same `#if`s as the PTX, and so can stand for it. One for
// sm_90a may have more kernels than compute_90, but then it differs from any without a suffix.
bool has_cubin_from_same_source(const Fatbin& fatbin, const Target& ptx) {
  const auto has_cubin = [&](auto test) {
    return std::ranges::any_of(fatbin.entries, [&](const FatbinEntry& entry) {
      return entry.target.kind == ImageKind::kCubin && test(entry.target);
    });
  };
  return has_cubin([&](const Target& cubin) { return cubin.sm == ptx.sm; }) &&
         has_cubin([&](const Target& cubin) { return cubin.suffix == ptx.suffix; });
}

// As hash_kernel_names() gives for a cubin.
std::size_t hash_entry_names(std::string_view ptx) {
  constexpr std::string_view kEntry = ".entry ";
  std::size_t sum = 0;
  while (const void* found = memmem(ptx.data(), ptx.size(), kEntry.data(), kEntry.size())) {
    ptx.remove_prefix(static_cast<const char*>(found) - ptx.data() + kEntry.size());
    const std::string_view name = ptx.substr(0, ptx.find_first_of("( \t\r\n"));
    sum += std::hash<std::string_view>{}(name);
    ptx.remove_prefix(name.size());
  }
  return sum;
}

}  // namespace

void add_entry_facts(const FatbinEntry& entry, Kernel& kernel) {
  if (entry.target.suffix != 0) kernel.arch = to_text(entry.target);
  // Source: the description of --compress-mode in nvcc's manual.
  if (entry.codec == Codec::kZstd) kernel.compression_cuda = 12040;
}

std::vector<Kernel> sample_images(const Fatbin& fatbin, const Kernel& example) {
  const std::string demangled = demangle(example.name);
  std::vector<Kernel> images;
  for (const FatbinEntry& entry : fatbin.entries) {
    if (std::ranges::count(example.absent_from, to_text(entry.target)) > 0) continue;
    Kernel& image = images.emplace_back(Kernel{.name = example.name,
                                               .demangled = demangled,
                                               .arch = to_text(entry.target),
                                               .image = entry.target.kind,
                                               .toolkit = example.toolkit});
    image.absent_from = example.absent_from;
    add_entry_facts(entry, image);
    if (image.image == ImageKind::kPtx) image.ptx_version = entry.version;
  }
  return images;
}

FatbinReader::FatbinReader(const ByteSource& source, const ReadOptions& options)
    : source_(source), options_(options), image_options_(options), zstd_(nullptr, ZSTD_freeDCtx) {
  if (options.allowance == nullptr) {
    own_allowance_ = std::make_unique<Allowance>(source.size());
    options_.allowance = image_options_.allowance = own_allowance_.get();
  }
  image_options_.sm.reset();
  image_options_.demangle = false;
}

Offset FatbinReader::decode(Codec codec, std::string_view packed, Offset size, bool whole) {
  char* out = unpacked_.get();
  if (codec == Codec::kLz4) {
    const int length = static_cast<int>(packed.size());
    const int room = static_cast<int>(size);
    return whole ? LZ4_decompress_safe(packed.data(), out, length, room)
                 : LZ4_decompress_safe_partial(packed.data(), out, length, room, room);
  }
  if (!zstd_) zstd_.reset(ZSTD_createDCtx());
  ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  if (whole) return ZSTD_decompressDCtx(zstd_.get(), out, size, packed.data(), packed.size());
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  ZSTD_outBuffer output{out, size, 0};
  return ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &output, &input)) != 0 ? 0 : output.pos;
}

void FatbinReader::reserve(Offset size) {
  if (size <= capacity_) return;
  unpacked_.reset();
  unpacked_ = std::make_unique_for_overwrite<char[]>(size);
  capacity_ = size;
}

Result<std::string_view> FatbinReader::unpack(const FatbinEntry& entry, Offset size) {
  if (std::max(entry.size, entry.unpacked_size) > kLargestImage) {
    return too_large("it unpacks past the limit of ", size_text(kLargestImage));
  }
  const bool plain = entry.codec == Codec::kNone;
  const std::string_view packed =
      GPUPROBE_TRY(source_.read(entry.offset, plain ? size : entry.size, "an image", packed_));
  if (plain) return packed;
  reserve(size);
  if (decode(entry.codec, packed, size, size == entry.unpacked_size) != size) {
    return invalid("damaged: it does not unpack to its stated size");
  }
  return std::string_view(unpacked_.get(), size);
}

bool FatbinReader::lacks_named_kernel(const FatbinEntry& entry) {
  if (options_.name.empty() || entry.target.kind != ImageKind::kCubin) return false;
  // Just under a zstd block, so that the next is not decoded too.
  for (Offset size = 127 * kKiB; size < entry.unpacked_size; size *= 4) {
    const Result<std::string_view> start = unpack(entry, size);
    if (!start) return false;
    if (const std::optional<bool> may = may_hold_kernel(*start, options_.name)) return !*may;
  }
  return false;
}

Result<> FatbinReader::read_entry(const FatbinEntry& entry, std::vector<Kernel>& kernels) {
  if (lacks_named_kernel(entry)) return {};
  const std::string_view bytes = GPUPROBE_TRY(unpack(entry, entry.unpacked_size));
  const bool ptx = entry.target.kind == ImageKind::kPtx;
  for (Kernel& kernel :
       GPUPROBE_TRY(ptx ? read_ptx(bytes, image_options_) : read_cubin(bytes, image_options_))) {
    add_entry_facts(entry, kernel);
    kernels.push_back(std::move(kernel));
  }
  return {};
}

Result<std::vector<Kernel>> FatbinReader::read(const Fatbin& fatbin) {
  std::vector<Kernel> kernels;
  std::vector<Kernel> sources;
  const std::optional<int>& sm = options_.sm;
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.target.kind != ImageKind::kCubin || (sm && sm != entry.target.sm)) continue;
    GPUPROBE_TRY(at(cat("image ", to_text(entry.target)), read_entry(entry, kernels)));
  }
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.target.kind != ImageKind::kPtx) continue;
    if (sm && sm != entry.target.sm && kernels.empty()) continue;
    GPUPROBE_TRY(at(cat("image ", to_text(entry.target)), read_entry(entry, sources)));
  }
  add_ptx_facts(sources, kernels);
  for (Kernel& source : sources) {
    if (!sm || sm == parse_target(source.arch).value().sm) kernels.push_back(std::move(source));
  }
  ByName by_name;
  for (Kernel& kernel : kernels) by_name[kernel.name].push_back(&kernel);
  if (!options_.sm) GPUPROBE_TRY(mark_absences(fatbin, by_name, *options_.allowance));
  if (options_.demangle) GPUPROBE_TRY(demangle_once_each(by_name, *options_.allowance));
  return kernels;
}

Result<std::vector<Kernel>> FatbinReader::sample(const Fatbin& fatbin) {
  std::vector<FatbinEntry> cheapest_first = fatbin.entries;
  std::ranges::sort(cheapest_first, {}, [](const FatbinEntry& entry) {
    return std::pair(entry.target.kind, entry.unpacked_size);
  });
  std::vector<Kernel> found;
  for (const FatbinEntry& entry : cheapest_first) {
    GPUPROBE_TRY(at(cat("image ", to_text(entry.target)), read_entry(entry, found)));
    if (!found.empty()) break;
  }
  if (found.empty()) return found;
  // CUB puts an empty kernel into every module, which would be a poor example.
  return sample_images(fatbin, *std::ranges::min_element(found, {}, &Kernel::empty));
}

std::string_view FatbinReader::unpack_start(const FatbinEntry& entry, Offset packed_size) {
  // Names repeat, and so pack very well.
  constexpr Offset kHighestRatio = 64;
  const Result<std::string_view> packed =
      source_.read(entry.offset, std::min(packed_size, entry.size), "an image", packed_);
  if (!packed || entry.codec == Codec::kNone) return packed ? *packed : "";
  const Offset size = std::min({entry.unpacked_size, packed_size * kHighestRatio, kLargestImage});
  reserve(size);
  const Offset written = decode(entry.codec, *packed, size, false);
  return {unpacked_.get(), written <= size ? written : 0};
}

bool FatbinReader::has_same_kernels_throughout(const Fatbin& fatbin) {
  std::optional<std::size_t> first;
  // A module's images need about the same, so this carries over.
  Offset packed_size = 2 * kKiB;
  for (const FatbinEntry& entry : fatbin.entries) {
    std::optional<std::size_t> names;
    if (entry.target.kind == ImageKind::kCubin) {
      while (!(names = hash_kernel_names(unpack_start(entry, packed_size))) &&
             packed_size < std::min(entry.size, kLargestImage))
        packed_size *= 2;
    } else if (has_cubin_from_same_source(fatbin, entry.target)) {
      continue;
    } else if (const Result<std::string_view> ptx = unpack(entry, entry.unpacked_size)) {
      names = hash_entry_names(*ptx);
    }
    if (!names || (first && first != names)) return false;
    first = names;
  }
  return true;
}

Result<std::vector<Kernel>> FatbinReader::left_out(const Fatbin& fatbin) {
  std::vector<Kernel> examples;
  if (fatbin.entries.size() < 2 || has_same_kernels_throughout(fatbin)) return examples;
  for (Kernel& kernel : GPUPROBE_TRY(read(fatbin))) {
    if (!kernel.absent_from.empty() &&
        std::ranges::count(examples, kernel.absent_from, &Kernel::absent_from) == 0) {
      examples.push_back(std::move(kernel));
    }
  }
  return examples;
}

}  // namespace gpuprobe
