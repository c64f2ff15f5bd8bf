#pragma once

#include <gpuprobe/types/device.hpp>

namespace gpuprobe {

// What the name alone shows of a card that the catalog lacks: its architecture, and the memory of a
// virtual GPU or a MIG instance. Absent if it shows no architecture.
std::optional<Profile> uncatalogued_card(std::string_view name);

// Whether a typed name has a word that is no card's, and is therefore more likely a slip.
bool has_unknown_word(std::string_view name);

}  // namespace gpuprobe
