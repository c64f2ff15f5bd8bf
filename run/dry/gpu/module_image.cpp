#include "run/dry/gpu/module_image.hpp"

#include "core/kernel/cubin.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/ptx.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "io/fatbin_reader.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/ptxas.hpp"
#include "run/ledger/module_code.hpp"

namespace gpuprobe::dry {
namespace {

// Each kernel's first launch searches this text, and a framework's modules have 100 MB of it.
constexpr Offset kLargestSearchedPtx = 4 * kMiB;

template <class T>
T readable(Result<T> result) {
  require(static_cast<bool>(result), cudaErrorInvalidKernelImage);
  return *std::move(result);
}

std::vector<const Kernel*> pointers_to(const std::vector<Kernel>& kernels) {
  std::vector<const Kernel*> images;
  for (const Kernel& kernel : kernels) images.push_back(&kernel);
  return images;
}

CheckResult judge_images(const Profile& gpu, const std::vector<Kernel>& kernels) {
  Judgement judgement;
  choose_image(gpu, pointers_to(kernels), judgement);
  return std::move(judgement).conclude({});
}

std::optional<Finding> empty_warning(const Profile& gpu, const std::vector<Kernel>& kernels) {
  const Launch launch{.grid = Dim3{}, .block = Dim3{}};
  for (Finding& finding : check_images(gpu, pointers_to(kernels), launch).findings) {
    if (is(finding, FindingCode::kEmptyKernel)) return std::move(finding);
  }
  return std::nullopt;
}

void add_details(const CubinDetails& details, LoadedKernel& loaded) {
  loaded.ptx_architecture = details.virtual_architecture();
  loaded.parameters = readable(details.parameters_of(loaded.kernel.name));
}

}  // namespace

ModuleImage::ModuleImage(std::string_view bytes, const Profile& gpu,
                         std::span<const std::string_view> parts)
    : gpu_(gpu), source_(bytes) {
  if (!is_fatbin(bytes)) {
    require(Elf::is_cubin(bytes) || is_ptx(bytes), cudaErrorInvalidKernelImage);
    image_ = bytes;
    return;
  }
  fatbin_ = readable(read_fatbins(source_, 0, bytes.size())).at(0);
  Fatbin usable = fatbin_;
  missing_ = keep_images_for(gpu, usable);
  if (usable.entries.empty() && fatbin_.has_lto) throw NotModelled{"of link-time IR"};
  for (const std::string_view part : missing_ ? parts : parts.first(0)) {
    // Archives such as the device runtime's have code for every card, and none of the kernels.
    if (parts_.emplace_back(part, gpu).image_.empty()) parts_.pop_back();
  }
  FatbinReader reader(source_, {});
  for (const FatbinEntry& entry : usable.entries) {
    if (!entry_) {
      entry_ = entry;
      image_ = readable(reader.unpack(entry, entry.unpacked_size));
    } else if (entry.target.kind == ImageKind::kPtx && entry.unpacked_size <= kLargestSearchedPtx) {
      ptx_ = readable(reader.unpack(entry, entry.unpacked_size));
    }
  }
}

std::vector<Kernel> ModuleImage::kernels_in_outline() const {
  return with_entry_facts(readable(read_image(image_, {.pointers = false, .demangle = false})));
}

std::vector<Kernel> ModuleImage::kernels_named(const std::string& name) const {
  return with_entry_facts(readable(in_image_.find(image_, name)));
}

std::vector<Kernel> ModuleImage::with_entry_facts(std::vector<Kernel> kernels) const {
  for (Kernel& kernel : kernels) {
    if (entry_) add_entry_facts(*entry_, kernel);
  }
  return kernels;
}

CheckResult ModuleImage::verdict() const {
  if (missing_)
    return {.verdict = Verdict::kFails,
            .cuda_error = "cudaErrorNoKernelImageForDevice",
            .findings = {*missing_}};
  std::vector<Kernel> kernels = kernels_in_outline();
  if (kernels.empty()) return {.verdict = Verdict::kOk};
  kernels.resize(1);
  return judge_images(gpu_, kernels);
}

std::vector<std::string> ModuleImage::kernel_names() const {
  std::vector<std::string> names;
  for (Kernel& kernel : kernels_in_outline()) names.push_back(std::move(kernel.name));
  return names;
}

std::vector<Kernel> ModuleImage::every_image_of(const std::string& name) const {
  return readable(FatbinReader(source_, {.name = name, .pointers = false}).read(fatbin_));
}

std::optional<LoadedKernel> ModuleImage::load_from_other_images(const std::string& name) const {
  for (const ModuleImage& part : parts_) {
    if (!part.kernels_named(name).empty()) return part.load(name);
  }
  const std::vector<Kernel> others = every_image_of(name);
  if (others.empty()) return std::nullopt;
  return LoadedKernel{{.name = name, .demangled = others[0].demangled}, judge_images(gpu_, others)};
}

std::optional<LoadedKernel> ModuleImage::load(const std::string& name) const {
  const std::vector<Kernel> kernels = kernels_named(name);
  if (kernels.empty()) return load_from_other_images(name);
  LoadedKernel loaded{kernels[0], judge_images(gpu_, kernels)};
  if (loaded.kernel.empty && entry_)
    loaded.empty_warning = empty_warning(gpu_, every_image_of(name));
  if (loaded.image_verdict.verdict == Verdict::kFails) {
    loaded.kernel = {.name = name, .demangled = kernels[0].demangled};
  } else if (loaded.kernel.image == ImageKind::kPtx) {
    compile(loaded);
  } else {
    if (!details_) details_ = readable(CubinDetails::read(image_));
    add_details(*details_, loaded);
    add_ptx_facts(readable(in_ptx_.find(ptx_, name)), {&loaded.kernel, 1});
  }
  return loaded;
}

void ModuleImage::compile(LoadedKernel& loaded) const {
  const Kernel source = loaded.kernel;
  const Target target = parse_target(source.arch).value();
  loaded.ptx_architecture = target.sm;
  const Result<std::string> cubin = compile_ptx(image_, target.suffix, source.name);
  if (!cubin) {
    const std::string why =
        cat("the registers and stack of kernels that are only PTX: ", cubin.error().message);
    // Where a compiler has refused the text, the driver's may too.
    return cubin.error().kind == ErrorKind::kInvalid ? witness().doubt(why)
                                                     : witness().unchecked(why);
  }
  loaded.kernel = readable(read_cubin(*cubin, {.name = source.name})).at(0);
  loaded.kernel.toolkit = source.toolkit;
  add_ptx_facts({&source, 1}, {&loaded.kernel, 1});
  add_details(readable(CubinDetails::read(*cubin)), loaded);
}

std::vector<DeviceVariable> ModuleImage::variables() const {
  if (!image_.empty()) return readable(read_variables(image_));
  std::vector<DeviceVariable> variables;
  for (const ModuleImage& part : parts_) {
    for (DeviceVariable& variable : part.variables()) variables.push_back(std::move(variable));
  }
  return variables;
}

}  // namespace gpuprobe::dry
