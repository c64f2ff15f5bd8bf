#pragma once

#include "core/rules/image.hpp"
#include "service/parameters.hpp"

// Works out whether each stored value is served, and if it is not, why.
namespace gpuprobe {

// Sets the state and reason of the `wanted` values, which point into `stored`. `stored` must hold
// every value of their specs and kernels. A kernel is judged as `current`, or else as the build
// that was stored last.
Result<> find_states(const Call& call, StoredParameters& stored,
                     std::span<StoredValue* const> wanted, Images current = {});

// For the answer to a write: names the pins and bans of a spec or kernel that do not apply, and
// counts its other values that do not. The write has been made, so this never fails.
std::vector<std::string> notes_on_inapplicable(const Call& call, const std::string& name,
                                               Images current = {});

// The error that the rules find in a kernel's choice, if any.
std::optional<Finding> error_in_launch(const Profile& gpu, const Kernel& kernel,
                                       const Values& values);

}  // namespace gpuprobe
