#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/ranges.hpp"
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
  const BlockLimits room =
      sm.value().blocks(volume(launch.block.value()), kernel.registers.value_or(registers), shared,
                        kernel.barriers.value_or(barriers), launch.carveout);
  return std::min({room.least(), kernel.max_blocks_per_sm.value_or(kUnbounded),
                   driver.blocks_per_sm.value_or(kUnbounded)});
}

// A grid of `sure` blocks fits. It is under `limit` where the multiprocessors are an estimate.
void refuse_grid(Count blocks, Count limit, Count sure, std::string why, Judgement& judgement) {
  judgement.refuse(
      Stage::kCooperativeSize,
      {.code = code_text(FindingCode::kCooperativeGridTooLarge),
       .message = "a cooperative grid has more blocks than can be resident at once",
       .requested = blocks,
       .limit = limit,
       .fix = limit > 0 ? cat("launch at most ", sure, " blocks and loop over the rest")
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
  if (launch.dynamic_shared > 0 && !(gpu.shared_per_block && gpu.shared_per_block_optin)) {
    return judgement.doubt("cooperative launch: the GPU's shared memory is unknown",
                           Stage::kCooperativeSize);
  }

  const Count blocks = saturating_multiply(volume(*launch.grid), volume(grid_step(kernel)));
  const Count at_best = resident_blocks(subject, 0);
  const Dim3* cluster = cluster_of(kernel, launch);
  if (cluster != nullptr && driver.clusters && blocks > *driver.clusters * volume(*cluster)) {
    const Count room = *driver.clusters * volume(*cluster);
    return refuse_grid(blocks, room, room,
                       cat("the driver has room for ", counted(*driver.clusters, "cluster")),
                       judgement);
  }
  const std::optional<Range> count = multiprocessors_of(gpu);
  if (count && blocks > at_best * count->high) {
    return refuse_grid(blocks, at_best * count->high, at_best * count->low,
                       cat(count->exact() ? "" : "at most ", counted(count->high, "multiprocessor"),
                           " hold ", at_best, " each"),
                       judgement);
  }
  const Count fewest = count ? count->low : 1;
  const Count at_worst =
      resident_blocks(subject, sm->limits.max_registers_per_thread, barriers_at_worst(kernel));
  if (blocks > at_worst * fewest || !kernel.static_shared) {
    judgement.doubt(!count ? "cooperative launch: the multiprocessor count is unknown"
                    : blocks > at_best * fewest
                        ? cat("cooperative launch: it needs ", divide_up(blocks, at_best),
                              " multiprocessors, and this GPU has ", range_text(*count, false))
                        : "cooperative launch: the kernel's resources are unknown",
                    Stage::kCooperativeSize);
  }
  if (cluster != nullptr && !driver.clusters &&
      blocks > sure_clustered_blocks(at_worst, fewest, volume(*cluster))) {
    judgement.doubt("cooperative launch: ask cudaOccupancyMaxActiveClusters how many clusters fit",
                    Stage::kCooperativeSize);
  }
}

}  // namespace gpuprobe
