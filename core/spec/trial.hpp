#pragma once

#include "core/spec/compiled.hpp"

namespace gpuprobe {

// Turns demands into launches on one GPU, and asks the rules about them. The spec and the profile
// must outlive it. Not thread-safe.
class Trial {
 public:
  Trial(const CompiledSpec& spec, const Profile& gpu);

  // Sets kernel() and launch(), with the opt-in that the launch needs, and judges them.
  CheckResult check(const Demand& demand);

  const Profile& gpu() const { return *gpu_; }
  const Kernel& kernel() const { return kernel_; }
  const Launch& launch() const { return launch_; }
  // Whether the kernel is refused whatever the values, as when it has no image for this GPU.
  bool hopeless() const { return hopeless_; }
  // For a kernel that was read from a file.
  bool surely_loads() const { return loading_.verdict == Verdict::kOk; }

 private:
  const CompiledSpec* spec_;
  const Profile* gpu_;
  // What choosing the image found.
  CheckResult loading_;
  Kernel kernel_;
  Launch launch_;
  bool hopeless_ = false;
};

// Judges values that were typed or stored. Those that the spec itself rules out are an error.
Result<CheckResult> check_values(const CompiledSpec& spec, const Values& values, Trial& trial);

// The first finding of severity error, or null.
const Finding* first_error(const CheckResult& result);
// "shared-memory/too-large: MESSAGE (49152 bytes; the limit is 48112)".
std::string summary_of(const Finding& finding);

}  // namespace gpuprobe
