#include <gpuprobe/detail/coverage.hpp>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

constexpr std::string_view kAxes = "xyz";

std::string block_fix(const Subject& subject) {
  return cat("use a ", to_text(fitted_block(subject)),
             " block; grow the grid to cover the same work");
}

void check_kernel_bounds(const Subject& subject, const Dim3& block, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  if (kernel.required_block && block != *kernel.required_block && block == Dim3{}) {
    // The driver of CUDA 13 takes a block of one thread to mean the required block.
    if (subject.gpu.cuda_version < 13000 || subject.launch.cooperative) {
      judgement.doubt("block size: only newer drivers put the required block in the place of 1");
    }
  } else if (kernel.required_block && block != *kernel.required_block) {
    judgement.refuse(Stage::kLaunchBounds,
                     {.code = code_text(FindingCode::kBlockNotRequiredSize),
                      .message = cat("the kernel was compiled for a block of exactly ",
                                     to_text(*kernel.required_block)),
                      .requested = volume(block),
                      .limit = volume(*kernel.required_block),
                      .fix = block_fix(subject),
                      .unit = "threads"});
  }
  if (volume(block) > kernel.launch_bounds.value_or(kUnbounded)) {
    judgement.refuse(
        Stage::kLaunchBounds,
        {.code = code_text(FindingCode::kBlockOverLaunchBounds),
         .message = "block has more threads than the kernel's launch bounds",
         .requested = volume(block),
         .limit = kernel.launch_bounds,
         .fix = block_fix(subject),
         .unit = "threads",
         .why = cat("it was compiled with __launch_bounds__(", kernel.launch_bounds.value(), ')')});
  }
}

}  // namespace

Dim3 fitted_block(const Subject& subject) {
  const Kernel& kernel = subject.kernel;
  if (kernel.required_block) return *kernel.required_block;
  Threads limit = std::min({subject.gpu.max_threads_per_block.value_or(kUnbounded),
                            kernel.launch_bounds.value_or(kUnbounded),
                            kernel.max_threads.value_or(kUnbounded)});
  if (subject.sm && kernel.registers)
    limit = std::min(limit, safe_block_limit(*subject.sm, kernel));
  const Dim3 asked = subject.launch.block.value_or(Dim3{});
  const auto fit = [&](std::array<int, 3> axes) {
    Dim3 block = asked;
    Threads left = limit;
    for (const int axis : axes) {
      if (subject.gpu.max_block)
        block[axis] = std::min(block[axis], (*subject.gpu.max_block)[axis]);
      block[axis] = std::max<Count>(1, std::min(block[axis], left));
      left /= block[axis];
    }
    return block;
  };
  // x is served first, since it decides how memory accesses coalesce. But the grid has the most
  // room in x, so x gives way where the grid could not grow enough in y or z.
  const Dim3 block = fit({0, 1, 2});
  for (int axis = 1; subject.launch.grid && subject.gpu.max_grid && axis < 3; ++axis) {
    const Count threads = saturating_multiply((*subject.launch.grid)[axis], asked[axis]);
    if (divide_up(threads, block[axis]) > (*subject.gpu.max_grid)[axis]) return fit({2, 1, 0});
  }
  return block;
}

void check_grid(const Subject& subject, Judgement& judgement) {
  if (!subject.launch.grid) return judgement.skip("grid size");
  const Dim3& grid = *subject.launch.grid;
  std::optional<Dim3> most = subject.gpu.max_grid;
  if (!most) judgement.doubt("grid size: the GPU's limit is unknown");
  if (most && subject.kernel.grid_counts_clusters) {
    const Dim3 sure = sure_max_grid(*most, subject.kernel);
    for (int axis = 0; axis < 3; ++axis) (*most)[axis] /= grid_step(subject.kernel)[axis];
    if (fits_within(grid, *most) && !fits_within(grid, sure)) {
      judgement.doubt("grid size: CUDA 13.0 takes this many clusters only in a graph",
                      Stage::kDimensions);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    const char name = kAxes[axis];
    if (grid[axis] < 1) {
      judgement.refuse(
          Stage::kDimensions,
          {.code = code_text(FindingCode::kGridEmpty),
           .message = cat("grid.", name, " is 0"),
           .requested = 0,
           .limit = 1,
           .fix = "skip the launch when there is no work, and round the block count up",
           .unit = "blocks"});
    } else if (most && grid[axis] > (*most)[axis]) {
      const bool fits_in_x = axis > 0 && grid[axis] <= most->x;
      judgement.refuse(
          Stage::kDimensions,
          {.code = code_text(FindingCode::kGridTooLarge),
           .message = cat("grid.", name, " has more blocks than the GPU allows"),
           .requested = grid[axis],
           .limit = (*most)[axis],
           .fix = cat("launch ", (*most)[axis], " blocks in ", name, " and loop over the rest",
                      fits_in_x ? cat(", or move this dimension to x, which holds ", most->x) : ""),
           .unit = "blocks",
           .why = volume(grid_step(subject.kernel)) == 1
                      ? ""
                      : "with __block_size__, each block of the grid stands for a cluster"});
    }
  }
}

void check_block(const Subject& subject, Judgement& judgement) {
  if (!subject.launch.block) return judgement.skip("block size");
  const Dim3& block = *subject.launch.block;
  const Profile& gpu = subject.gpu;
  if (volume(block) == 0) {
    return judgement.refuse(Stage::kDimensions,
                            {.code = code_text(FindingCode::kBlockEmpty),
                             .message = cat("a ", to_text(block), " block has no threads"),
                             .requested = 0,
                             .limit = 1,
                             .fix = block_fix(subject),
                             .unit = "threads"});
  }
  if (!gpu.max_threads_per_block || !gpu.max_block) {
    judgement.doubt("block size: the GPU's limit is unknown");
  }
  const Threads most = gpu.max_threads_per_block.value_or(kUnbounded);
  if (volume(block) > most) {
    judgement.refuse(
        Stage::kDimensions,
        {.code = code_text(FindingCode::kTooManyThreads),
         .message = cat("a ", to_text(block), " block has more threads than the GPU allows"),
         .requested = volume(block),
         .limit = most,
         .fix = block_fix(subject),
         .unit = "threads"});
  }
  for (int axis = 0; gpu.max_block && axis < 3; ++axis) {
    const Threads axis_limit = (*gpu.max_block)[axis];
    // An axis that is allowed a whole block says nothing more than the finding above.
    if (block[axis] <= axis_limit || axis_limit >= most) continue;
    judgement.refuse(Stage::kDimensions,
                     {.code = code_text(FindingCode::kBlockDimensionTooLarge),
                      .message = cat("block.", kAxes[axis], " is larger than the GPU allows"),
                      .requested = block[axis],
                      .limit = axis_limit,
                      .fix = block_fix(subject),
                      .unit = "threads"});
  }
  check_kernel_bounds(subject, block, judgement);
}

}  // namespace gpuprobe
