#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <new>

#include "cli/command.hpp"
#include "cli/own_records.hpp"
#include "cli/reference/pages.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

using Arguments = std::span<const std::string>;

// The help that lists the commands whose names start with `prefix`.
std::string overview(std::string_view prefix) {
  Table table;
  const Usage usage = program_usage();
  std::string shown = prefix.empty() ? usage.examples : "";
  for (const CommandInfo& info : commands()) {
    if (!std::string_view(info.name).starts_with(prefix)) continue;
    table.add({cat("  ", info.name), info.summary});
    if (!prefix.empty()) shown += cat(split(info.examples, '\n')[0], '\n');
  }
  std::string examples;
  for (const std::string_view line : split(trim(shown), '\n')) examples += cat("  ", line, '\n');
  return cat("gpuprobe ", usage.summary, ".\n\nUsage: gpuprobe COMMAND [OPTIONS]\n\nCommands:\n",
             table.text(), "\nExamples:\n", examples,
             "\nEvery command takes --json, and has more examples under --help.\n"
             "Exit status: 0 clean, 1 findings, 2 could not run.\n");
}

Result<int> run_command(Session& session, const CommandInfo& info, Arguments arguments) {
  const std::unique_ptr<Command> command = info.make();
  const Options options = options_of(*command, session);
  const std::optional<std::string> help = GPUPROBE_TRY(parse(usage_of(info), options, arguments));
  if (!help) return command->run(session);
  session.print(*help);
  return kExitClean;
}

Result<int> dispatch(Session& session, std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments[0] == "--json") {
    session.json = true;
    arguments.erase(arguments.begin());
  }
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (arguments.empty()) arguments.emplace_back("--help");
  if (arguments[0] == "--version") {
    session.print(cat("gpuprobe ", kVersion, '\n'));
    return kExitClean;
  }
  const std::string group = arguments[0] + ' ';
  const std::string pair = arguments.size() > 1 ? group + arguments[1] : "";
  std::vector<std::string_view> names;
  bool is_group = false;
  for (const CommandInfo& info : commands()) {
    if (info.name == arguments[0])
      return run_command(session, info, Arguments(arguments).subspan(1));
    if (info.name == pair) return run_command(session, info, Arguments(arguments).subspan(2));
    is_group |= names.emplace_back(info.name).starts_with(group);
  }
  const std::string& last = is_group && arguments.size() > 1 ? arguments[1] : arguments[0];
  if (last == "--help" || last == "-h" || (is_group && arguments.size() == 1)) {
    session.print(overview(is_group ? group : ""));
    return kExitClean;
  }
  const std::string& typed = is_group ? pair : arguments[0];
  const std::string nearest = did_you_mean(typed, names);
  return invalid("unknown command ", quoted(typed),
                 nearest.empty() ? "; see gpuprobe --help" : nearest);
}

// This exits in place of throwing std::bad_alloc, which a reader's thread could not pass on, and
// whose unwinding may itself need memory.
[[noreturn]] void out_of_memory() {
  constexpr std::string_view kLine =
      "gpuprobe: out of memory; raise this process's limit, or give it less at once\n";
  static std::mutex first;
  first.lock();
  static_cast<void>(write(STDERR_FILENO, kLine.data(), kLine.size()) < 0);
  _exit(kExitCouldNotRun);
}

}  // namespace
}  // namespace gpuprobe

int main(int argc, char** argv) {
  using namespace gpuprobe;
  // An error is one line, and gRPC would otherwise log lines of its own.
  setenv("GRPC_VERBOSITY", "NONE", 0);
  std::set_new_handler(out_of_memory);
  Session session;
  Result<int> status = kExitCouldNotRun;
  try {
    status = dispatch(session, {argv + 1, argv + argc});
    // After a failure too, since a record that seems to be gone is when the user needs this.
    if (status || status.error().kind != ErrorKind::kUnavailable) mention_own_records(session);
  } catch (const std::exception& error) {
    status = Error{ErrorKind::kInternal, error.what()};
  }
  if (status && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    status = system_error("cannot write the output");
  }
  if (status) return *status;
  session.tell(status.error().message);
  return kExitCouldNotRun;
}
