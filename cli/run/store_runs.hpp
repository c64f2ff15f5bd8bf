#pragma once

#include "cli/session.hpp"
#include "run/dry/launcher/dry_run.hpp"
#include "run/launcher/guarded_run.hpp"

// Puts what `gpuprobe run` saw in the database: the program's build, its verdict on each card, and
// the launches that matter most. The command's arguments may be secret, and are not stored.
namespace gpuprobe {

// `doubts` are the caller's own reasons not to say that the program runs.
Result<> store_run(Session& session, std::span<const std::string> command, const GuardedRun& run,
                   const GuardSettings& settings, std::vector<std::string> doubts);

Result<> store_dry_runs(Session& session, std::span<const std::string> command,
                        std::span<const CardRun> cards);

}  // namespace gpuprobe
