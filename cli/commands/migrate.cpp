#include "cli/command.hpp"
#include "cli/own_records.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

class MigrateCommand : public Command {
 public:
  void declare(Options&) override {}

  Result<int> run(Session& session) override {
    const Migration migration = GPUPROBE_TRY(migrate_own_records(session));
    if (session.json) {
      session.print_json(migration);
    } else {
      session.print(printable(cat("copied ", counted(migration.copied, "record"), " from ",
                                  migration.from, " to ", migration.store)) +
                    '\n');
    }
    return kExitClean;
  }
};

const bool kMigrateRegistered = register_command<MigrateCommand>(
    {"migrate", 39, "Copy the records of your own database to the daemon that now answers",
     "gpuprobe migrate"});

}  // namespace
}  // namespace gpuprobe
