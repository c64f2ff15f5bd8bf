#include <algorithm>

#include "cli/command.hpp"
#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/records_file.hpp"

namespace gpuprobe {

struct ExportSummary {
  std::string file;
  Count records = 0;
  std::string store;
};
GPUPROBE_FIELDS(ExportSummary, file, records, store)

namespace {

class ExportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("FILE", "FILE", path_, "Where to write; the default is standard output");
  }

  Result<int> run(Session& session) override {
    ListResponse all = GPUPROBE_TRY(list_all(session, {}));
    // Of two records with one key, the later wins on import, and that must be the caller's own.
    std::stable_partition(all.records.begin(), all.records.end(),
                          [](const Record& record) { return record.owner.empty(); });
    const std::string text = write_records(all.records);
    if (path_ == "-") {
      session.print(text);
      return kExitClean;
    }
    GPUPROBE_TRY(write_file(path_, text));
    if (session.json) {
      session.print_json(ExportSummary{path_, all.total, all.store});
    } else {
      session.print(printable(cat("wrote ", counted(all.total, "record"), " from ", all.store,
                                  " to ", path_)) +
                    '\n');
    }
    return kExitClean;
  }

 private:
  std::string path_ = "-";
};

const bool kExportRegistered = register_command<ExportCommand>(
    {"export", 38, "Write every record as one file, for import or gpuprobe::offline",
     "gpuprobe export > params.json\n"
     "gpuprobe export params.json && GPUPROBE_PARAMS=params.json ./app"});

}  // namespace
}  // namespace gpuprobe
