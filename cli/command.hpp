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
  // The exit status. An error is printed as one line, with status 2.
  virtual Result<int> run(Session& session) = 0;
};

struct CommandInfo {
  // "devices", or "params pin".
  const char* name;
  // Its place in the help: GPUs 10s, binaries and launches 20s, parameters 30s, tuning 40s,
  // failures 50s, the rest 60s.
  int order;
  const char* summary;
  // Command lines, one on each line.
  const char* examples;
  std::unique_ptr<Command> (*make)() = nullptr;
};

// In the order of the help.
std::span<const CommandInfo> commands();
bool add_command(const CommandInfo& info);

// Each file in commands/ ends with `const bool kItsRegistered = register_command<Its>({...})`.
template <class Concrete>
bool register_command(CommandInfo info) {
  info.make = []() -> std::unique_ptr<Command> { return std::make_unique<Concrete>(); };
  return add_command(info);
}

}  // namespace gpuprobe
