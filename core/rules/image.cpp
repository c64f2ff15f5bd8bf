#include "core/rules/image.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/driver.hpp"
#include "core/rules/image_fit.hpp"

namespace gpuprobe {
namespace {

std::string how_to_add(ComputeCapability gpu, std::optional<Count> toolkit) {
  const int sm = gpu.sm();
  std::string fix = cat("add -gencode arch=compute_", sm == 21 ? 20 : sm, ",code=sm_", sm,
                        ", or add ", sm, " to CMAKE_CUDA_ARCHITECTURES");
  const std::optional<Count> first = first_toolkit(gpu);
  const std::optional<Count> last = last_toolkit(gpu);
  if (first && toolkit && *toolkit < *first) {
    fix += cat(", with CUDA ", cuda_version_text(*first), " or newer");
  } else if (last && toolkit.value_or(kUnbounded) > *last) {
    fix += cat(", with CUDA ", cuda_version_text(*last), " or older");
  }
  return fix;
}

Finding no_image(ComputeCapability gpu, Images images) {
  std::vector<std::string> targets;
  std::optional<Count> toolkit;
  for (const Kernel* image : images) {
    targets.push_back(image->arch);
    toolkit = std::max(toolkit, image->toolkit);
  }
  sort_targets(targets);
  const auto any = [&](auto test) { return std::any_of(targets.begin(), targets.end(), test); };
  const char* reason =
      any([](auto& name) { return name.ends_with('a') || name.ends_with('f'); })
          ? "; an a target runs only on its own architecture, and an f target in its family"
      : any([](auto& name) { return name.starts_with("compute_"); })
          ? "; PTX runs only on its own and newer GPUs"
          : ", with no PTX; a cubin runs only on its own and newer GPUs of the same major version";
  return {.code = code_text(FindingCode::kNotBuilt),
          .message = "no image of the kernel runs on this GPU",
          .fix = how_to_add(gpu, toolkit),
          .why = cat("it is built for ", join(targets, ", "), reason)};
}

// PTX needs a driver as new as itself, since the driver compiles it.
void check_ptx(const Profile& gpu, const Kernel& image, Judgement& judgement) {
  judgement.skip("registers and stack: only PTX would run, and the driver compiles it");
  if (!image.ptx_version) return judgement.doubt("driver: the PTX's version is unknown");
  const Count ptx = *image.ptx_version;
  const Count needed = cuda_for_ptx(ptx);
  const auto version = [&] { return cat("PTX ", ptx / 10, '.', ptx % 10); };
  if (!driver_lacks(gpu, needed, version, Stage::kPtxVersion, judgement)) return;
  judgement.refuse(
      Stage::kPtxVersion,
      driver_too_old(gpu, FindingCode::kDriverOlderThanPtx,
                     cat("only ", version(), " would run, which the driver cannot compile"), needed,
                     how_to_add(gpu.compute_capability.value(), image.toolkit)));
}

// Adds the image that the driver prefers to `chosen`, or all that tie, as the images of several
// builds may. Returns whether the kernel has an image for this GPU.
bool add_best_images(const Profile& gpu, Images images, std::vector<const Kernel*>& chosen,
                     Judgement& judgement) {
  const ComputeCapability capability = gpu.compute_capability.value();
  const std::size_t before = chosen.size();
  int best = 0;
  for (const Kernel* image : images) {
    const int rank = rank_of(image->arch, capability);
    if (rank == 0 || rank < best) continue;
    if (rank > best) chosen.resize(before);
    chosen.push_back(image);
    best = rank;
  }
  const Kernel& image = best > 0 ? *chosen.back() : *images.front();
  if (!judgement.refused()) check_toolkit(gpu, image, judgement);
  if (!judgement.refused() && best > 0) check_compression(gpu, image, judgement);
  for (const std::string& other : image.absent_from) {
    if (rank_of(other, capability) <= best) continue;
    judgement.refuse(
        Stage::kSymbol,
        {.code = code_text(FindingCode::kLeftOut),
         .message = cat("the ", other, " image, which this GPU loads, lacks the kernel"),
         .fix = cat("compile the kernel for ", other,
                    " too, with code that works there, or do not launch it on this GPU")});
    return false;
  }
  if (best == 0) judgement.refuse(Stage::kImage, no_image(capability, images));
  return best > 0;
}

// Whether every launch that image `a` accepts is also accepted by image `b`.
bool at_least_as_demanding(const Kernel& a, const Kernel& b) {
  const auto at_least = [](auto& x, auto& y) { return x == y || (x && y && *x > *y); };
  return at_least(a.registers, b.registers) && at_least(a.static_shared, b.static_shared) &&
         at_least(a.stack, b.stack) && at_least(a.parameter_bytes, b.parameter_bytes) &&
         a.launch_bounds.value_or(kUnbounded) <= b.launch_bounds.value_or(kUnbounded) &&
         a.max_cluster_size.value_or(kUnbounded) <= b.max_cluster_size.value_or(kUnbounded) &&
         a.barriers >= b.barriers && a.required_block == b.required_block &&
         a.cluster == b.cluster && a.explicit_cluster == b.explicit_cluster &&
         a.ptx_version >= b.ptx_version && a.unbounded_stack >= b.unbounded_stack &&
         a.null_call.has_value() >= b.null_call.has_value() && a.dropped_code >= b.dropped_code &&
         a.unlinked >= b.unlinked && a.grid_counts_clusters == b.grid_counts_clusters &&
         a.device_runtime >= b.device_runtime && a.launches_graphs >= b.launches_graphs &&
         a.max_blocks_per_sm.value_or(kUnbounded) <= b.max_blocks_per_sm.value_or(kUnbounded);
}

const Kernel& most_demanding(const std::vector<const Kernel*>& chosen, Judgement& judgement) {
  const Kernel* worst = chosen.front();
  for (const Kernel* image : chosen) {
    if (!at_least_as_demanding(*worst, *image) && at_least_as_demanding(*image, *worst))
      worst = image;
  }
  if (!std::all_of(chosen.begin(), chosen.end(),
                   [&](auto* one) { return at_least_as_demanding(*worst, *one); })) {
    judgement.doubt("kernel image: several kernels have this name, with different resources");
  }
  return *worst;
}

}  // namespace

const Kernel* choose_image_of_module(const Profile& gpu, Images module, Judgement& judgement) {
  if (module.size() == 1 && module.front()->image == ImageKind::kDescribed) return module.front();
  std::vector<const Kernel*> chosen;
  std::vector<const Kernel*> compiled;
  for (const Kernel* image : module) {
    (image->image == ImageKind::kDescribed ? chosen : compiled).push_back(image);
  }
  if (!compiled.empty() && !gpu.compute_capability) {
    judgement.doubt("kernel image: the GPU's compute capability is unknown");
    return nullptr;
  }
  if (!compiled.empty() && !add_best_images(gpu, compiled, chosen, judgement)) return nullptr;
  for (const Kernel* image : chosen) {
    if (image->image == ImageKind::kDescribed) continue;
    if (fit_of(parse_target(image->arch).value(), gpu.compute_capability.value()) == Fit::kRuns)
      continue;
    judgement.doubt(cat("kernel image: NVIDIA does not guarantee that ", image->arch,
                        " code runs on compute capability ",
                        to_text(gpu.compute_capability.value())));
  }
  if (!is_one_module(module))
    judgement.skip("kernel image: the program is taken to load the module that suits the GPU");
  const Kernel& worst = most_demanding(chosen, judgement);
  if (worst.image == ImageKind::kPtx) check_ptx(gpu, worst, judgement);
  return &worst;
}

const Kernel* choose_image(const Profile& gpu, Images images, Judgement& judgement) {
  if (is_one_module(images)) return choose_image_of_module(gpu, images, judgement);
  std::vector<const Kernel*> chosen;
  for (const auto& module : modules_for(gpu, images)) {
    chosen.push_back(choose_image_of_module(gpu, module, judgement));
    if (chosen.back() == nullptr) return nullptr;
  }
  return &most_demanding(chosen, judgement);
}

}  // namespace gpuprobe
