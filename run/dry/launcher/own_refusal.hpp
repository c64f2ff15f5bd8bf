#pragma once

#include "run/report/events.hpp"

namespace gpuprobe {

// Some programs compare their needs with the card's limits and refuse by themselves, as Triton
// does. This is that refusal, if `explain` is certain of one in the program's output.
std::optional<Report> own_refusal(std::string_view output, const Profile& gpu);

}  // namespace gpuprobe
