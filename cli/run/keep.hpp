#pragma once

#include "cli/session.hpp"
#include "run/launcher/guarded_run.hpp"

// What is kept of a run.
namespace gpuprobe {

// A line for each distinct launch, as `check --launches` reads them.
std::string launch_lines(const GuardedRun& run);

// Puts the launches that matter most, and their kernels, in the database.
// `command` is the program that was started. If it made launches, its build is stored too.
Result<> store_launches(Session& session, const Tally& tally, const std::string& command);

}  // namespace gpuprobe
