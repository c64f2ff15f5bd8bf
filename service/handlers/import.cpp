#include <deque>
#include <set>

#include "io/in_order.hpp"
#include "io/pasted.hpp"
#include "io/record_text.hpp"
#include "io/records_file.hpp"
#include "io/threads.hpp"
#include "io/tuner_export.hpp"
#include "io/tuner_results.hpp"
#include "service/admit.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/importer.hpp"
#include "service/value_states.hpp"

namespace gpuprobe {
namespace {

// The files of one request. Records are read twice, and only a few at a time: once to check them
// before the database is locked, and once to store them.
class ImportedFiles {
 public:
  ImportedFiles(const Call& call, const ImportRequest& request) : call_(call), request_(request) {}

  Result<> check() {
    for (const ImportFile& file : request_.files)
      GPUPROBE_TRY(at(file.name.empty() ? "the file" : file.name.substr(0, 4096), open(file.text)));
    return admit_specs(specs_);
  }

  Result<> store(Importer& importer) const {
    for (const File& file : files_) {
      for (const Record& device : file.listed) GPUPROBE_TRY(importer.add_listed(device));
      GPUPROBE_TRY(read_in_parts(
          file.exported, [&](std::span<Record> some) { return importer.add_exported(some); }));
    }
    return {};
  }

  // The specs and kernels whose pins and bans the import may have left without effect.
  const std::set<std::string>& names() const { return names_; }
  // The first few fields that this gpuprobe does not know.
  const std::set<std::string>& unknown_fields() const { return unknown_fields_; }

 private:
  struct File {
    RecordsReader exported;
    std::vector<Record> listed;
  };

  // Gives `take` the admitted records in order. A second thread reads ahead while they are stored;
  // more would only hold more records in memory.
  static Result<> read_in_parts(const RecordsReader& reader,
                                const std::function<Result<>(std::span<Record>)>& take) {
    const auto read_part = [&](std::size_t part) -> Result<std::vector<Record>> {
      const std::size_t end = std::min((part + 1) * kRecordsAtOnce, reader.size());
      std::vector<Record> records;
      records.reserve(end - part * kRecordsAtOnce);
      for (std::size_t i = part * kRecordsAtOnce; i < end; ++i) {
        records.push_back(GPUPROBE_TRY(reader.read(i)));
        if (const Result<> sound = admit_alone(records.back()); !sound)
          return at(cat("record ", i + 1), sound).error();
      }
      return records;
    };
    return make_in_order<std::vector<Record>>(
        divide_up(std::ssize(reader), kRecordsAtOnce), std::min(usable_threads(), 2U),
        [&] { return read_part; },
        [&](std::size_t, std::vector<Record>&& records) { return take(records); });
  }

  Result<> open(std::string_view text) {
    const bool exported = is_records_file(text);
    if (!exported && is_tuner_results(text))
      return open_export(converted_.emplace_back(GPUPROBE_TRY(convert(text))));
    if (request_.spec || request_.gpu)
      return invalid("--spec and --gpu are for a tuner's results only");
    if (exported) return open_export(text);
    std::vector<Record>& listed = files_.emplace_back().listed;
    for (Profile& gpu : GPUPROBE_TRY(read_pasted(text))) {
      if (++listed_gpus_ > kMostGpus)
        return too_large("one import lists at most ", kMostGpus, " GPUs");
      listed.push_back({.device = std::move(gpu)});
      GPUPROBE_TRY(admit_alone(listed.back()));
    }
    return {};
  }

  Result<> open_export(std::string_view text) {
    files_.push_back({GPUPROBE_TRY(RecordsReader::of(text))});
    return read_in_parts(files_.back().exported, [&](std::span<Record> records) -> Result<> {
      for (Record& record : records) note(record);
      return {};
    });
  }

  void note(Record& record) {
    constexpr std::size_t kMostNamesJudged = 100;
    constexpr std::size_t kMostFieldsNamed = 10;
    if (names_.size() < kMostNamesJudged) {
      if (record.spec) names_.insert(record.spec->name);
      if (record.choice && record.choice->how == How::kManual)
        names_.insert(name_in(*record.choice));
    }
    for (const auto& [pointer, value] : record.unknown_fields) {
      if (unknown_fields_.size() < kMostFieldsNamed)
        unknown_fields_.insert(pointer.substr(pointer.rfind('/') + 1));
    }
    if (record.spec) specs_.push_back(std::move(record));
  }

  Result<std::string> convert(std::string_view text) const {
    TunerImport options{.spec = request_.spec,
                        .has_spec = [&](const std::string& name) -> Result<bool> {
                          return GPUPROBE_TRY(call_.find_key("spec/" + name)).has_value();
                        }};
    if (request_.gpu) options.gpu = *GPUPROBE_TRY(resolve_gpus(call_, {&*request_.gpu, 1})).front();
    return export_of_tuner_results(text, options);
  }

  const Call& call_;
  const ImportRequest& request_;
  std::deque<std::string> converted_;
  std::vector<File> files_;
  std::size_t listed_gpus_ = 0;
  std::vector<Record> specs_;
  std::set<std::string> names_;
  std::set<std::string> unknown_fields_;
};

Result<ImportResponse> import_files(const Call& call, const ImportRequest& request) {
  const Stamp stamp = GPUPROBE_TRY(call.stamp(Action::kImport, request.author));
  ImportedFiles files(call, request);
  GPUPROBE_TRY(files.check());
  ImportResponse response;
  Written written = GPUPROBE_TRY(call.store.write(stamp, [&](Transaction& store) -> Result<> {
    Importer importer(store, stamp, request.replace);
    GPUPROBE_TRY(files.store(importer));
    response = std::move(importer).response();
    return {};
  }));
  response.changed = written.changed;
  response.change = std::move(written.change);
  for (const std::string& field : files.unknown_fields())
    response.notes.push_back(
        cat("the field ", quoted(field), " is kept, but this gpuprobe does not know it"));
  for (const std::string& name : files.names())
    std::ranges::move(notes_on_inapplicable(call, name), std::back_inserter(response.notes));
  return response;
}

}  // namespace

constinit const Method kImportMethod = method<ImportRequest, import_files>(Role::kWriter);

}  // namespace gpuprobe
