#pragma once

#include <gpuprobe/result.hpp>

#include "core/rules/image.hpp"

namespace gpuprobe {

struct CheckOptions {
  // The program's CUDA runtime, which decides the error names.
  std::optional<Count> runtime_version;
  // Fills in the names and the repaired launch. Hot paths that need only a verdict turn it off.
  bool describe = true;
  Residency driver{};
};

// Every rule, on a kernel that is taken to load. The inputs have passed validate().
CheckResult check_launch(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                         const CheckOptions& options = {});

// As check_launch, on the image that the driver would choose. `images` is not empty.
CheckResult check_images(const Profile& gpu, Images images, const Launch& launch,
                         const CheckOptions& options = {});

// These refuse negative numbers and the like, which are mistakes of input and not findings.
Result<> validate(const ProgramMemory& memory);
Result<> validate(const Launch& launch);
Result<> validate(const Kernel& kernel);

bool has_error(const CheckResult& result);

}  // namespace gpuprobe
