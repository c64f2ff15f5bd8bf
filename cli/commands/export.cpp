#include <filesystem>
#include <gpuprobe/types/database.hpp>

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_source.hpp"
#include "io/records_file.hpp"

namespace gpuprobe {

struct ExportSummary {
  std::string file;
  Count records = 0;
  std::string store;
};
GPUPROBE_FIELDS(ExportSummary, file, records, store)

namespace {

// A daemon stores its own GPUs, so even a mistyped store may have those.
bool holds_users_work(std::string_view text) {
  const Result<RecordsReader> reader = RecordsReader::of(text);
  for (std::size_t i = 0; reader && i < reader->size(); ++i) {
    const Result<Record> record = reader->read(i);
    if (!record || !record->device || record->device->source != Source::kProbed) return true;
  }
  return false;
}

// Refuses to replace a database, or an export with one that holds nothing.
Result<> refuse_a_loss(const std::string& path, std::string_view text, const std::string& store) {
  constexpr std::string_view kSqliteStart = "SQLite format 3";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  const Result<std::unique_ptr<ByteSource>> file = open_source(path);
  std::string buffer;
  if (file && (*file)->size() >= std::ssize(kSqliteStart) &&
      GPUPROBE_TRY((*file)->read(0, kSqliteStart.size(), path, buffer)) == kSqliteStart) {
    return invalid(path, " is a database, which an export would destroy; name another file");
  }
  if (holds_users_work(text)) return {};
  const Result<std::string> earlier = read_text(path, kLargestRecordsFile);
  if (!earlier || !holds_users_work(*earlier)) return {};
  return invalid(store, " holds nothing to export, and ", path,
                 " does, so it was left as it is; "
                 "check GPUPROBE_HOME and GPUPROBE_ADDRESS, or delete the file first");
}

class ExportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("FILE", "FILE", path_, "Where to write; the default is standard output");
    options.texts("--only", "NAME", only_,
                  "Only this spec or kernel with its values, as a file to commit. Repeats");
  }

  Result<int> run(Session& session) override {
    ExportRequest request{.only = only_};
    std::string text;
    Count count = 0;
    do {
      const ExportResponse page = GPUPROBE_TRY(session.call(request));
      text += page.text;
      count += page.records;
      request.cursor = page.next_cursor;
    } while (request.cursor);
    if (path_ == "-") {
      session.print(text);
      return kExitClean;
    }
    GPUPROBE_TRY(refuse_a_loss(path_, text, session.store()));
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
  std::vector<std::string> only_;
};

const bool kExportRegistered = register_command<ExportCommand>(
    {"export", 38, "Write the records as one file, for import or to build into a program",
     "gpuprobe export > params.json\n"
     "gpuprobe export params.json --only hvm.evaluator"});

}  // namespace
}  // namespace gpuprobe
