#pragma once

#include "core/explain/log.hpp"
#include "core/explain/ranking.hpp"

namespace gpuprobe {

// The cause's fix, fitted to this person: it starts with what the GPU's facts and the log's
// versions and figures show, and gives the settings of the log's frameworks where there are any.
// `gpus` are those that may have printed the log.
std::string remedy(const RankedCause& ranked, const Log& log, std::span<const Profile> gpus);

}  // namespace gpuprobe
