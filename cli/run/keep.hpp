#pragma once

#include "cli/session.hpp"
#include "run/launcher/guarded_run.hpp"

// What is kept of a run.
namespace gpuprobe {

// Writes a line for each distinct launch, and one for each peak of memory that those do not show.
// A run that was not guarded leaves the file as it is.
Result<> record_launches(const std::string& path, const GuardedRun& run);

// Puts the launches that matter most, and their kernels, in the database.
Result<> store_launches(Session& session, const Tally& tally);

}  // namespace gpuprobe
