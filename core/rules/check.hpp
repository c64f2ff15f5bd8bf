#pragma once

#include <gpuprobe/result.hpp>

#include "core/rules/image.hpp"

namespace gpuprobe {

// Which of a kernel's images its result came from, for a caller that knows their files.
struct FindingSources {
  // An image of the module whose result was the worst.
  const Kernel* decided_by = nullptr;
  // Only where several modules were judged: each one's findings, with an image of it.
  std::vector<std::pair<Finding, const Kernel*>> by_module;
};

struct CheckOptions {
  // The program's CUDA runtime, which decides the error names. check_images takes the toolkit that
  // built the kernel where this is absent.
  std::optional<Count> runtime_version;
  // Fills in the names and the repaired launch. Hot paths that need only a verdict turn it off.
  bool describe = true;
  Residency driver{};
  // Filled in by check_images, if set.
  FindingSources* sources = nullptr;
};

// Every rule, on a kernel that is taken to load. The inputs have passed validate().
CheckResult check_launch(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                         const CheckOptions& options = {});

// The answer that every interface gives: check_launch on the image that the driver would choose of
// each module, and the worst result with the findings of all. A kernel from Triton's cache is
// judged with Triton's launch unless `launch` has its own. `images` is not empty.
CheckResult check_images(const Profile& gpu, Images images, const Launch& launch,
                         const CheckOptions& options = {});

// These refuse negative numbers and the like, which are mistakes of input and not findings.
Result<> validate(const ProgramMemory& memory);
Result<> validate(const Launch& launch);
Result<> validate(const Kernel& kernel);

bool has_error(const CheckResult& result);

}  // namespace gpuprobe
