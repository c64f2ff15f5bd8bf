#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/ranges.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// Cards with fewer multiprocessors may have no group that holds a cluster of 16.
constexpr Count kFullChipMultiprocessors = 132;

Finding cluster_too_large(FindingCode code, std::string message, Count size, Count limit) {
  return {.code = code_text(code),
          .message = std::move(message),
          .requested = size,
          .limit = limit,
          .fix = cat("use clusters of at most ", limit, " blocks"),
          .unit = "blocks"};
}

void check_size(const Subject& subject, Count size, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  if (size > kernel.max_cluster_size.value_or(kUnbounded)) {
    judgement.refuse(Stage::kClusterShape,
                     cluster_too_large(FindingCode::kClusterOverLaunchBounds,
                                       "the cluster is larger than the kernel's launch bounds",
                                       size, kernel.max_cluster_size.value()));
  }
  if (size <= kPortableClusterSize) return;
  const Count largest = subject.sm ? subject.sm->limits.max_cluster_size : 0;
  const bool documented = largest > kPortableClusterSize;
  if (!subject.launch.non_portable_cluster) {
    Finding finding =
        cluster_too_large(FindingCode::kClusterNotPortable, "a cluster this large needs an opt-in",
                          size, kPortableClusterSize);
    if (size <= largest) finding.fix += ", or set cudaFuncAttributeNonPortableClusterSizeAllowed";
    judgement.refuse(Stage::kClusterShape, std::move(finding));
  } else if (documented && size > largest) {
    judgement.refuse(Stage::kClusterFit,
                     cluster_too_large(FindingCode::kClusterTooLarge,
                                       "the cluster is larger than the GPU allows", size, largest));
  }
}

// A cluster must fit in one group of multiprocessors, and no attribute tells how large those are.
void check_fit(const Subject& subject, Count size, Judgement& judgement) {
  const auto& [gpu, sm, kernel, launch, driver] = subject;
  if (driver.cluster_refused || driver.clusters == 0) {
    // The driver says this of a launch that breaks any other rule, too.
    if (judgement.refused()) return;
    return judgement.refuse(
        driver.cluster_refused ? Stage::kClusterShape : Stage::kClusterFit,
        {.code = code_text(FindingCode::kClusterTooLarge),
         .message = "the driver has no room for a cluster this large",
         .requested = size,
         .fix = "use smaller clusters",
         .unit = "blocks",
         .why = driver.cluster_refused ? "the kernel's launch bounds or the GPU allow less"
                                       : "no group of this context's multiprocessors holds one"});
  }
  if (driver.clusters || size == 1) return;
  // A loaded function has a target and no id, and no attribute tells this bound.
  if (!kernel.cluster && kernel.id.empty() && kernel.image == ImageKind::kDescribed &&
      !kernel.arch.empty()) {
    judgement.doubt("cluster size: the kernel's launch bounds are known only from its file");
  }
  const std::optional<Range> count = multiprocessors_of(gpu);
  if (size <= kPortableClusterSize) {
    if (!count) return judgement.skip("cluster size: the multiprocessor count is unknown");
    if (size <= count->low) return;
    return judgement.doubt("cluster size: this share of a GPU may be too small for it");
  }
  const bool documented = sm && sm->limits.max_cluster_size > kPortableClusterSize;
  if (launch.non_portable_cluster &&
      (!documented || count.value_or(Range{}).low < kFullChipMultiprocessors)) {
    judgement.doubt("cluster size: above 8 it depends on the card");
  }
}

void check_divides(const Dim3& grid, const Dim3& cluster, Judgement& judgement) {
  Dim3 rounded;
  for (int axis = 0; axis < 3; ++axis) rounded[axis] = round_up(grid[axis], cluster[axis]);
  if (rounded == grid) return;
  judgement.refuse(Stage::kClusterShape,
                   {.code = code_text(FindingCode::kGridNotWholeClusters),
                    .message = cat("a ", to_text(grid), " grid is not made of whole ",
                                   to_text(cluster), " clusters"),
                    .fix = cat("use a ", to_text(rounded), " grid; let the extra blocks return")});
}

}  // namespace

void check_cluster(const Subject& subject, Judgement& judgement) {
  const auto& [gpu, sm, kernel, launch, driver] = subject;
  const Dim3* cluster = cluster_of(kernel, launch);
  if (cluster == nullptr) {
    if (!kernel.explicit_cluster || !launch.block) return;
    return judgement.refuse(Stage::kClusterShape,
                            {.code = code_text(FindingCode::kClusterRequired),
                             .message = "the kernel must be launched with cluster dimensions",
                             .fix = "set cudaLaunchAttributeClusterDimension"});
  }
  if (gpu.cluster_launch == false) {
    return judgement.refuse(Stage::kUnsupported,
                            {.code = code_text(FindingCode::kClusterUnsupported),
                             .message = "this GPU has no thread block clusters",
                             .fix = "launch without clusters below compute capability 9.0"});
  }
  if (!gpu.cluster_launch) judgement.doubt("clusters: the GPU's support is unknown");
  if (volume(*cluster) == 0) {
    if (judgement.refused()) judgement.doubt("which error comes first", Stage::kDimensions);
    return judgement.refuse(Stage::kClusterShape,
                            {.code = code_text(FindingCode::kClusterEmpty),
                             .message = cat("a ", to_text(*cluster), " cluster has no blocks"),
                             .fix = "make every cluster dimension at least 1"});
  }
  if (kernel.cluster && *cluster != *kernel.cluster) {
    judgement.refuse(Stage::kClusterShape,
                     {.code = code_text(FindingCode::kClusterNotRequiredSize),
                      .message = cat("the kernel was compiled for clusters of exactly ",
                                     to_text(*kernel.cluster)),
                      .requested = volume(*cluster),
                      .limit = volume(*kernel.cluster),
                      .fix = cat("use a ", to_text(*kernel.cluster), " cluster"),
                      .unit = "blocks"});
  }
  check_size(subject, volume(*cluster), judgement);
  if (launch.grid && !kernel.grid_counts_clusters) check_divides(*launch.grid, *cluster, judgement);
  check_fit(subject, volume(*cluster), judgement);
}

}  // namespace gpuprobe
