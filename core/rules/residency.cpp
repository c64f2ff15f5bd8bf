#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// Unknown registers are replaced by the given guess.
Count resident_blocks(const Subject& subject, Registers registers) {
  const auto& [gpu, sm, kernel, launch] = subject;
  const Bytes by_default = default_dynamic_shared(gpu, kernel).value_or(0);
  const bool opted_in = launch.opt_in && launch.opt_in <= max_dynamic_shared(gpu, kernel);
  // The driver's occupancy ignores an opt-in that lowers the default.
  if (launch.dynamic_shared > std::max(by_default, opted_in ? *launch.opt_in : 0)) return 0;
  const Bytes shared = saturating_add(kernel.static_shared.value_or(0), launch.dynamic_shared);
  return sm
      ->blocks(volume(*launch.block), kernel.registers.value_or(registers), shared,
               kernel.barriers.value_or(1), launch.carveout)
      .least();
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
  const auto& [gpu, sm, kernel, launch] = subject;
  if (!launch.cooperative) return;
  if (gpu.cooperative_launch == false) {
    return judgement.refuse(Stage::kUnsupported,
                            {.code = "cooperative/unsupported",
                             .message = "this GPU cannot launch cooperative kernels",
                             .fix = "split the kernel at each grid-wide synchronisation"});
  }
  if (!gpu.cooperative_launch || !sm) {
    return judgement.doubt("cooperative launch: the GPU's architecture is unknown");
  }
  if (!launch.grid || !launch.block) return judgement.doubt("cooperative launch: no grid is given");
  if (!has_valid_block(subject)) return;

  const Count blocks = volume(*launch.grid);
  const Count at_best = resident_blocks(subject, 0);
  if (gpu.multiprocessors && blocks > at_best * *gpu.multiprocessors) {
    const Count limit = at_best * *gpu.multiprocessors;
    return judgement.refuse(
        Stage::kCooperativeSize,
        {.code = "cooperative/grid-too-large",
         .message = "a cooperative grid has more blocks than can be resident at once",
         .requested = blocks,
         .limit = limit,
         .fix = limit > 0 ? cat("launch at most ", limit, " blocks and loop over the rest")
                          : "mend the other findings first: not even one block fits",
         .unit = "blocks",
         .why = cat(counted(*gpu.multiprocessors, "multiprocessor"), " hold ", at_best, " each")});
  }
  const Count at_worst = resident_blocks(subject, sm->limits.max_registers_per_thread);
  if (blocks > at_worst * gpu.multiprocessors.value_or(1) || !kernel.static_shared) {
    judgement.doubt(gpu.multiprocessors ? "cooperative launch: the kernel's resources are unknown"
                                        : "cooperative launch: the multiprocessor count is unknown",
                    Stage::kCooperativeSize);
  }
  const std::optional<Dim3>& cluster = launch.cluster ? launch.cluster : kernel.cluster;
  if (cluster &&
      blocks > sure_clustered_blocks(at_worst, gpu.multiprocessors.value_or(1), volume(*cluster))) {
    judgement.doubt("cooperative launch: ask cudaOccupancyMaxActiveClusters how many clusters fit",
                    Stage::kCooperativeSize);
  }
}

}  // namespace gpuprobe
