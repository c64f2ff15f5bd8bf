#pragma once

#include <gpuprobe/result.hpp>
#include <map>
#include <span>

#include "io/spawn.hpp"

namespace gpuprobe {

// As spawn, for a command that the user typed: an error says what they may have meant.
Result<pid_t> spawn_command(const Spawn& setup);

// Runs a command to its end with these variables added, and returns its wait status. Meanwhile the
// signals that would end this process go to the command.
Result<int> run_child(std::span<const std::string> command,
                      const std::map<std::string, std::string>& variables);

// As a shell reports it: 128 plus the number of a signal.
int exit_code_of(int wait_status);

// Ends this process by the signal that ended the command, if one did. A shell's loop stops on
// Ctrl-C only when it sees that.
void repeat_signal_of(int wait_status);

}  // namespace gpuprobe
