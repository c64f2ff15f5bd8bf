#pragma once

#include "core/rules/memory_account.hpp"
#include "core/rules/occupancy.hpp"
#include "core/spec/trial.hpp"

// A quick test in front of the rules, which take a hundred times as long. It rejects only values
// that the rules would not accept. Whatever it passes still goes through the rules.
namespace gpuprobe {

// What one kernel's launch uses of each resource that a GPU limits.
struct KernelUsage {
  // clang-format off
  enum Resource {
    kShared, kMemory, kThreads, kRegisters, kStaticShared, kStack, kGridX, kGridYOrZ, kBlockZ,
    kCluster, kResidentBlocks, kResidentWarps, kResidentShared, kResidentRegisters, kResources
  };
  // clang-format on
  using Amounts = std::array<std::int64_t, kResources>;

  Amounts amounts{};
};

// What all of a spec's kernels use at one point.
struct SpecUsage {
  // Replaces the content. It keeps the storage, since a search calls it for every point.
  void measure(const CompiledSpec& spec, const Demand& demand);

  std::vector<KernelUsage> kernels;
  // False for what no GPU launches, such as an empty block.
  bool well_formed = true;
};

class Prefilter {
 public:
  Prefilter(const CompiledSpec& spec, const Trial& trial);

  bool passes(const SpecUsage& usage) const {
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      if (!kernels_[kernel].passes(usage.kernels[kernel].amounts)) return false;
    }
    return !varying_stack_ || memory_passes(usage);
  }

  // These also reject what the rules could only call unknown.
  void limit_block(std::size_t kernel, Threads most);
  void keep_to_safe_memory();

  // Afterwards it passes whatever either filter did.
  void widen(const Prefilter& other);

 private:
  // The limits on one kernel's launch.
  struct KernelLimits {
    KernelLimits(const CompiledSpec& spec, const Trial& trial, std::size_t kernel);

    bool passes(const KernelUsage::Amounts& amounts) const {
      for (int resource = 0; resource < KernelUsage::kResources; ++resource) {
        if (amounts[resource] > most[resource]) return false;
      }
      return passes_together(amounts);
    }
    bool passes_together(const KernelUsage::Amounts& amounts) const;
    void lower(KernelUsage::Resource resource, std::optional<Count> limit) {
      most[resource] = std::min(most[resource], limit.value_or(kUnbounded));
    }

    KernelUsage::Amounts most{};
    // The largest block, by registers for each thread.
    std::array<std::int16_t, 256> largest_block{};
    // For cooperative launches only.
    std::optional<Multiprocessor> sm;
    Count multiprocessors = 0;
    Registers image_registers = 0;
    Bytes image_shared = 0;
  };

  bool memory_passes(const SpecUsage& usage) const;

  std::vector<KernelLimits> kernels_;
  GpuMemory gpu_;
  // What the program holds at every point.
  ProgramMemory fixed_memory_;
  // A stack depends on the parameters, so no one limit on allocations holds for all points.
  bool varying_stack_ = false;
  bool safe_memory_only_ = false;
};

}  // namespace gpuprobe
