#include <algorithm>

#include "cli/command.hpp"
#include "cli/doctor/checkup.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

// Reads as well in a terminal as in a bug report.
std::string markdown(const Checkup& checkup) {
  std::string text = cat("### gpuprobe ", checkup.version, " doctor\n\n");
  for (const auto& [name, status, detail, fix] : checkup.checks) {
    text += cat("- **", name, "** (", name_of(status), "): ", printable(detail), '\n');
    if (!fix.empty()) text += cat("  - fix: ", fix, '\n');
  }
  if (checkup.devices.empty()) return text;
  const DevicesResponse devices{.devices = checkup.devices};
  return cat(text, "\n```json\n", to_json(devices, JsonStyle::kBrief), "\n```\n");
}

class DoctorCommand : public Command {
 public:
  void declare(Options&) override {}

  Result<int> run(Session& session) override {
    const Checkup checkup = examine(session.api());
    session.json ? session.print_json(checkup) : session.print(markdown(checkup));
    const bool problem =
        std::ranges::count(checkup.checks, Health::kProblem, &HealthCheck::status) > 0;
    return problem ? kExitFindings : kExitClean;
  }
};

const bool kDoctorRegistered = register_command<DoctorCommand>(
    {"doctor", 52, "Check this machine's CUDA set-up, and print it for a bug report",
     "gpuprobe doctor\n"
     "gpuprobe doctor > report.md    # then, anywhere: gpuprobe import report.md"});

}  // namespace
}  // namespace gpuprobe
