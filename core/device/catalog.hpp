#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// Known models, complete with their architecture's limits.
std::span<const Profile> catalog();

// About a dozen widely owned cards, from Turing on, that include each architecture's small ones.
std::span<const Profile> common_cards();

// The model that a person means by `typed`, such as "1080 ti". Of one model's variants it takes
// the smallest and says so in `notes`. A name that fits different models is kInvalid, with the
// candidates; one that fits none is kNotFound.
Result<Profile> find_model(std::string_view typed, std::span<const Profile> models = catalog());

}  // namespace gpuprobe
