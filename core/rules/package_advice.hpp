#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/kernel/package.hpp"

// What to install, for a person who has a package and not its source.
namespace gpuprobe {

// Whether another build of the same source, or another driver, would mend it.
bool is_about_build(const Finding& finding);

// These two replace the fix of such a finding. `cuda` is the toolkit that built the code.
std::string package_advice(const Package& package, std::optional<Count> cuda, const Profile& gpu,
                           const Finding& finding);
std::string nvidia_library_advice(const Profile& gpu, const Finding& finding,
                                  std::optional<Count> cuda);

}  // namespace gpuprobe
