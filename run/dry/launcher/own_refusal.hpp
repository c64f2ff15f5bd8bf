#pragma once

#include "run/report/events.hpp"

namespace gpuprobe {

// The subject of a refusal whose kernel is not known.
inline constexpr const char* kOwnCheck = "the program's own check";

// Some programs compare their needs with the card's limits and refuse by themselves, as Triton
// does. This is that refusal, if `explain` is certain of one in the program's output.
std::optional<Report> own_refusal(std::string_view output, const Profile& gpu);

}  // namespace gpuprobe
