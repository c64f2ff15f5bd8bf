#pragma once

#include "core/spec/compiled.hpp"

namespace gpuprobe {

// Turns a point's demand into launches on one GPU, and asks the rules about them. Kernels are
// numbered as in CompiledSpec. The spec and the profile must outlive it. Not thread-safe.
class Trial {
 public:
  Trial(const CompiledSpec& spec, const Profile& gpu);

  // Sets each kernel() and launch(), with the opt-in that the launch needs, and judges them all.
  // The first launch carries the whole program's memory.
  CheckResult check(const Demand& demand);
  // The same for values that have run on this model, which shows that their registers fit.
  CheckResult check_measured(const Demand& demand);

  const Profile& gpu() const { return *gpu_; }
  const Kernel& kernel(std::size_t index = 0) const { return kernels_[index].kernel; }
  const Launch& launch(std::size_t index = 0) const { return kernels_[index].launch; }
  // What the program holds whatever the values are: globals, heap, and the stacks that are fixed.
  const ProgramMemory& fixed_memory() const { return fixed_memory_; }
  // Whether a kernel is refused whatever the values are, as when it has no image for this GPU.
  bool always_fails() const { return always_fails_; }
  // Whether each kernel that was read from a file has an image that is known to load.
  bool surely_loads() const;

 private:
  struct KernelOnGpu {
    // What choosing the image found.
    CheckResult loading{.verdict = Verdict::kOk};
    Kernel kernel{.static_shared = 0, .stack = 0};
    Launch launch;
  };

  void choose_kernel(std::size_t index);
  void count_fixed_memory();
  void fill_in(std::size_t index, const KernelDemand& demand);
  CheckResult check_kernel(std::size_t index) const;

  const CompiledSpec* spec_;
  const Profile* gpu_;
  std::vector<KernelOnGpu> kernels_;
  ProgramMemory fixed_memory_;
  bool always_fails_ = false;
};

// Judges values that were typed or stored. Those that the spec itself rules out are an error.
Result<CheckResult> check_values(const CompiledSpec& spec, const Values& values, Trial& trial);

// The first finding of severity error, or null.
const Finding* first_error(const CheckResult& result);
// "shared-memory/too-large: MESSAGE (49152 bytes; the limit is 48112)".
std::string summary_of(const Finding& finding);

}  // namespace gpuprobe
