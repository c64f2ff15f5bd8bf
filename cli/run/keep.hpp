#pragma once

#include "cli/run/guarded_run.hpp"
#include "cli/session.hpp"

// What is kept of a run.
namespace gpuprobe {

// Writes a line for each distinct launch. A run that was not guarded leaves the file as it is.
Result<> record_launches(const std::string& path, const GuardedRun& run);

// Puts the launches that matter most, and their kernels, in the database.
Result<> store_launches(Session& session, const Tally& tally);

}  // namespace gpuprobe
