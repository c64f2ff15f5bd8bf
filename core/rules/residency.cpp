#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// Unknown registers and barriers are replaced by the given guesses.
Count resident_blocks(const Subject& subject, Registers registers, Count barriers = 1) {
  const auto& [gpu, sm, kernel, launch, driver] = subject;
  const Bytes by_default = (has_large_static(gpu, kernel) ? max_dynamic_shared(gpu, kernel)
                                                          : default_dynamic_shared(gpu, kernel))
                               .value_or(0);
  const bool opted_in = launch.opt_in && launch.opt_in <= max_dynamic_shared(gpu, kernel);
  // The driver's occupancy ignores an opt-in that lowers the default.
  if (launch.dynamic_shared > std::max(by_default, opted_in ? *launch.opt_in : 0)) return 0;
  const Bytes shared = saturating_add(kernel.static_shared.value_or(0), launch.dynamic_shared);
  const BlockLimits room = sm->blocks(volume(*launch.block), kernel.registers.value_or(registers),
                                      shared, kernel.barriers.value_or(barriers), launch.carveout);
  return std::min({room.least(), kernel.max_blocks_per_sm.value_or(kUnbounded),
                   driver.blocks_per_sm.value_or(kUnbounded)});
}

void refuse_grid(Count blocks, Count limit, std::string why, Judgement& judgement) {
  judgement.refuse(
      Stage::kCooperativeSize,
      {.code = code_text(FindingCode::kCooperativeGridTooLarge),
       .message = "a cooperative grid has more blocks than can be resident at once",
       .requested = blocks,
       .limit = limit,
       .fix = limit > 0 ? cat("launch at most ", limit, " blocks and loop over the rest")
                        : "mend the other findings first: not even one block fits",
       .unit = "blocks",
       .why = std::move(why)});
}

bool has_valid_block(const Subject& subject) {
  const std::optional<Dim3>& block = subject.launch.block;
  return block && volume(*block) > 0 && volume(*block) <= kMaxThreadsPerBlock;
}

}  // namespace

std::optional<Count> blocks_per_sm(const Subject& subject) {
  const Kernel& kernel = subject.kernel;
  if (!subject.sm || !kernel.registers || !kernel.static_shared || !has_valid_block(subject)) {
    return std::nullopt;
  }
  return resident_blocks(subject, 0);
}

void check_cooperative(const Subject& subject, Judgement& judgement) {
  const auto& [gpu, sm, kernel, launch, driver] = subject;
  if (!launch.cooperative) return;
  if (gpu.cooperative_launch == false) {
    return judgement.refuse(Stage::kUnsupported,
                            {.code = code_text(FindingCode::kCooperativeUnsupported),
                             .message = "this GPU cannot launch cooperative kernels",
                             .fix = "split the kernel at each grid-wide synchronisation"});
  }
  if (kernel.device_runtime) {
    judgement.refuse(Stage::kCooperativeKernel,
                     {.code = code_text(FindingCode::kCooperativeDeviceRuntime),
                      .message = "a kernel that calls the device runtime cannot be cooperative",
                      .fix = "launch it plainly, or move its launches and CUDA calls to the host"});
  }
  if (!gpu.cooperative_launch || !sm) {
    return judgement.doubt("cooperative launch: the GPU's architecture is unknown");
  }
  if (!launch.grid || !launch.block) return judgement.doubt("cooperative launch: no grid is given");
  if (!has_valid_block(subject)) return;

  const Count blocks = saturating_multiply(volume(*launch.grid), volume(grid_step(kernel)));
  const Count at_best = resident_blocks(subject, 0);
  const Dim3* cluster = cluster_of(kernel, launch);
  if (cluster != nullptr && driver.clusters && blocks > *driver.clusters * volume(*cluster)) {
    return refuse_grid(blocks, *driver.clusters * volume(*cluster),
                       cat("the driver has room for ", counted(*driver.clusters, "cluster")),
                       judgement);
  }
  if (gpu.multiprocessors && blocks > at_best * *gpu.multiprocessors) {
    return refuse_grid(
        blocks, at_best * *gpu.multiprocessors,
        cat(counted(*gpu.multiprocessors, "multiprocessor"), " hold ", at_best, " each"),
        judgement);
  }
  const Count at_worst =
      resident_blocks(subject, sm->limits.max_registers_per_thread, barriers_at_worst(kernel));
  if (blocks > at_worst * gpu.multiprocessors.value_or(1) || !kernel.static_shared) {
    judgement.doubt(gpu.multiprocessors ? "cooperative launch: the kernel's resources are unknown"
                                        : "cooperative launch: the multiprocessor count is unknown",
                    Stage::kCooperativeSize);
  }
  if (cluster != nullptr && !driver.clusters &&
      blocks > sure_clustered_blocks(at_worst, gpu.multiprocessors.value_or(1), volume(*cluster))) {
    judgement.doubt("cooperative launch: ask cudaOccupancyMaxActiveClusters how many clusters fit",
                    Stage::kCooperativeSize);
  }
}

}  // namespace gpuprobe
