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
    RecordsWriter writer;
    Count count = 0;
    std::vector<Record> own;
    GPUPROBE_TRY(for_each_record(session, {}, [&](Record&& record) {
      ++count;
      record.owner.empty() ? writer.add(record) : own.push_back(std::move(record));
    }));
    // Of two records with one key, the later wins on import, and that must be the caller's own.
    for (const Record& record : own) writer.add(record);
    const std::string text = std::move(writer).finish();
    if (path_ == "-") {
      session.print(text);
      return kExitClean;
    }
    GPUPROBE_TRY(write_file(path_, text));
    if (session.json) {
      session.print_json(ExportSummary{path_, count, session.store()});
    } else {
      session.print(printable(cat("wrote ", counted(count, "record"), " from ", session.store(),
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
