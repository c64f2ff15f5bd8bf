#pragma once

#include <memory>

#include "arguments/options.hpp"
#include "cli/session.hpp"

namespace gpuprobe {

constexpr int kExitClean = 0;
constexpr int kExitFindings = 1;
constexpr int kExitCouldNotRun = 2;

// A command parses, calls the service, then renders. Its options are its members.
class Command {
 public:
  virtual ~Command() = default;
  // --json and --help are added to these.
  virtual void declare(Options& options) = 0;
  // Gives the exit status. An error is printed as one line, and the status is then 2.
  virtual Result<int> run(Session& session) = 0;
};

struct CommandInfo {
  // "devices", or "params pin".
  const char* name;
  // Commands are listed in the help by this number. Those about GPUs start at 10, binaries and
  // launches at 20, parameters at 30, tuning at 40, failures at 50, and the rest at 60.
  int order;
  const char* summary;
  // Command lines, one on each line.
  const char* examples;
  std::unique_ptr<Command> (*make)() = nullptr;
};

// In the order of the help.
std::span<const CommandInfo> commands();
bool add_command(const CommandInfo& info);

// Each file in commands/ registers its command at start-up, as in
// `const bool kShowRegistered = register_command<ShowCommand>({...})`.
template <class Concrete>
bool register_command(CommandInfo info) {
  info.make = []() -> std::unique_ptr<Command> { return std::make_unique<Concrete>(); };
  return add_command(info);
}

}  // namespace gpuprobe
