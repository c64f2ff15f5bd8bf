#include <gpuprobe/types/database.hpp>

#include "cli/command.hpp"
#include "cli/records.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "io/record_text.hpp"

namespace gpuprobe {
namespace {

// "2 added, 1 removed".
std::string effect_of(const Change& change) {
  std::vector<std::string> effects;
  if (change.added > 0) effects.push_back(cat(change.added, " added"));
  if (change.replaced > 0) effects.push_back(cat(change.replaced, " replaced"));
  if (change.removed > 0) effects.push_back(cat(change.removed, " removed"));
  return join(effects, ", ");
}

std::string render_history(const HistoryResponse& history) {
  if (history.changes.empty())
    return cat("No change is recorded in ", printable(history.store), ".\n");
  Table table({"CHANGE", "TIME (UTC)", "BY", "ACTION", "EFFECT", "FIRST RECORD"});
  for (const Change& change : history.changes) {
    table.add({cat(change.id), time_of_day_text(change.time), change.author,
               cat(name_of(change.action), change.undone ? " (undone)" : ""), effect_of(change),
               change.summary});
  }
  return table.text();
}

class HistoryCommand : public Command {
 public:
  void declare(Options& options) override {
    options.count("--last", last_, "How many changes to list; the default is 20");
  }

  Result<int> run(Session& session) override {
    const HistoryResponse history =
        GPUPROBE_TRY(session.call(HistoryRequest{.page_size = last_.value_or(0)}));
    session.json ? session.print_json(history) : session.print(render_history(history));
    return kExitClean;
  }

 private:
  std::optional<Count> last_;
};

class UndoCommand : public Command {
 public:
  void declare(Options& options) override {
    options.count("CHANGE", change_, "A change that history lists; the default is your latest");
  }

  Result<int> run(Session& session) override {
    const PutResponse response = GPUPROBE_TRY(session.call(UndoRequest{change_}));
    const std::optional<Change>& change = response.change;
    report_write(
        session, response,
        change ? cat("undone (", effect_of(*change), "), starting with ", change->summary, ',')
               : "nothing was undone");
    return response.notes.empty() ? kExitClean : kExitFindings;
  }

 private:
  std::optional<Count> change_;
};

const bool kHistoryRegistered[] = {
    register_command<HistoryCommand>({"history", 38, "List the latest changes to the database",
                                      "gpuprobe history\n"
                                      "gpuprobe history --last 100 --json"}),
    register_command<UndoCommand>({"undo", 38, "Take back a change to the database",
                                   "gpuprobe undo\n"
                                   "gpuprobe undo 12"})};

}  // namespace
}  // namespace gpuprobe
