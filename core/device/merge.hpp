#pragma once

#include <gpuprobe/types/device.hpp>

// Two listings of one card, such as deviceQuery's and nvidia-smi's.
namespace gpuprobe {

// Whether the names can be one card's. One that ends in "..." was cut there.
bool same_name(std::string_view a, std::string_view b);
// The same for two results of model_key.
bool same_key(std::string_view a, std::string_view b);

// Whether the two can be one card: by UUID, or else by name, architecture and size of memory.
bool same_card(const Profile& a, const Profile& b);

// Every fact that either has. A listed figure beats one from the catalog, and a program's exact
// total beats the range of nvidia-smi's. Otherwise `first` wins where the two differ.
Profile merged(Profile first, const Profile& second);

}  // namespace gpuprobe
