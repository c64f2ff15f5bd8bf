#pragma once

#include "run/dry/launcher/dry_run.hpp"

namespace gpuprobe {

// Whether two cards differ only in what a program must ask for, such as their memory.
bool have_equal_limits(const Profile& a, const Profile& b);

// The run that `gpu` would have, if it is sure to be the same as `ended`.
std::optional<CardRun> share_run(const CardRun& ended, const Profile& gpu);

}  // namespace gpuprobe
