#pragma once

#include "run/launcher/mailbox.hpp"

namespace gpuprobe {

// Creates the mailbox, and returns the environment variables that put the guard into a command.
Result<std::map<std::string, std::string>> inject_guard(Mailbox& mailbox,
                                                        const GuardSettings& settings);

// Runs a command with the guard in each of its processes that starts CUDA. `on_report` hears of
// each new finding while the command runs. A command that cannot be guarded
// is still run, and the summary says why.
Result<GuardedRun> run_guarded(std::span<const std::string> command, const GuardSettings& settings,
                               const std::function<void(const Report&)>& on_report);

// One of gpuprobe's libraries, in the library folder beside this program's.
Result<std::string> find_own_library(std::string_view file_name);
Result<std::string> find_guard();

}  // namespace gpuprobe
