#include <gpuprobe/types/database.hpp>

#include "cli/command.hpp"
#include "cli/records.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "io/record_text.hpp"

namespace gpuprobe {
namespace {

std::string render_programs(const ProgramsResponse& stored) {
  if (stored.programs.empty())
    return cat("No program is stored in ", printable(stored.store),
               "; store one with gpuprobe inspect FILE --store.\n");
  Table table({"BUILD", "STATE", "IMAGES", "TARGETS", "STORED (UTC)", "BY"});
  for (const Program& program : stored.programs) {
    if (program.builds.empty())
      table.add({program.name, "no build", "", "", time_of_day_text(program.written_at), ""});
    for (const Build& build : program.builds) {
      table.add({build.name, &build == program.builds.data() ? "current" : "earlier",
                 cat(build.kernel_images), join(build.images, " "),
                 time_of_day_text(build.written_at), build.author});
    }
  }
  return table.text();
}

class ProgramsCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "Only this program");
  }

  Result<int> run(Session& session) override {
    ProgramsRequest request{.name = name_, .page_size = 1000};
    ProgramsResponse stored = GPUPROBE_TRY(session.call(request));
    while ((request.offset += request.page_size) < stored.total) {
      for (Program& program : GPUPROBE_TRY(session.call(request)).programs)
        stored.programs.push_back(std::move(program));
    }
    session.json ? session.print_json(stored) : session.print(render_programs(stored));
    return kExitClean;
  }

 private:
  std::optional<std::string> name_;
};

class RemoveCommand : public Command {
 public:
  void declare(Options& options) override {
    options
        .text("NAME", "NAME", name_,
              "An imported GPU's name or UUID, a program, or one build as PROGRAM@ID")
        .required = true;
    options.count("--keep", keep_,
                  "Remove only the program's builds that are older than its newest N");
  }

  Result<int> run(Session& session) override {
    return report_removal(session,
                          GPUPROBE_TRY(session.call(RemoveRequest{.name = name_, .keep = keep_})));
  }

 private:
  std::string name_;
  std::optional<Count> keep_;
};

const bool kProgramsRegistered[] = {
    register_command<ProgramsCommand>({"programs", 38, "List the stored programs and their builds",
                                       "gpuprobe programs\n"
                                       "gpuprobe programs app --json"}),
    register_command<RemoveCommand>({"remove", 38,
                                     "Remove an imported GPU, or a stored program with its builds",
                                     "gpuprobe remove app\n"
                                     "gpuprobe remove app --keep 10\n"
                                     "gpuprobe remove \"rtx 3060\""})};

}  // namespace
}  // namespace gpuprobe
