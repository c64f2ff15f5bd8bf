#include "service/store/sql/upgrade.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/suggest/choice_index.hpp"
#include "service/store/keys.hpp"
#include "service/store/sql/fastest_rows.hpp"
#include "service/store/sql/rows.hpp"

namespace gpuprobe {
namespace {

// The spec or kernel that a choice is for, as its owner sees it. It has no body if there is none.
Result<Record> subject_record(Connection& connection, const std::string& key,
                              const std::string& owner) {
  Record found;
  for (const RecordRow& row :
       GPUPROBE_TRY(select_rows(connection, {.keys = {key}, .viewer = owner})).rows) {
    if (Result<Record> record = row.parse(); record && found.owner.empty())
      found = *std::move(record);
  }
  return found;
}

Result<> complete_choices_of(Connection& connection, const std::string& owner) {
  Record subject;
  std::string subject_key;
  std::optional<std::string> code;
  Query query{.kinds = {RecordKind::kChoice}, .viewer = owner, .limit = 10'000};
  for (bool more = true; more;) {
    const RecordRows page = GPUPROBE_TRY(select_rows(connection, query));
    more = page.more;
    for (const RecordRow& row : page.rows) {
      query.after_revision = row.revision;
      Result<Record> record = row.parse();
      // A damaged record stays as it is, and is reported when it is asked for.
      if (row.owner != owner || !record) continue;
      Choice& choice = record->choice.value();
      const std::string key =
          choice.spec.empty() ? "kernel/" + choice.kernel : "spec/" + choice.spec;
      if (key != subject_key) {
        subject = GPUPROBE_TRY(subject_record(connection, subject_key = key, owner));
        code = subject.spec ? code_of(*subject.spec) : std::nullopt;
      }
      infer_how(choice);
      if (subject.kernel) choice.kernel_name = short_name(*subject.kernel);
      if (choice.how != How::kImported) choice.code = code;
      const Timing timing = timing_of(*record);
      GPUPROBE_TRY(
          connection.run("UPDATE records SET body = $1, title = $2, kernel_name = $3, series = $4, "
                         "time_order = $5 WHERE revision = $6",
                         {body_json(*record), title_of(*record), kernel_name_column(*record),
                          timing.series, timing.order, row.revision}));
    }
  }
  return {};
}

}  // namespace

Result<> retitle_devices(Connection& connection) {
  std::vector<std::pair<Count, std::string>> titles;
  GPUPROBE_TRY(
      connection.run("SELECT revision, body FROM records WHERE kind = 'device' AND deleted = 0", {},
                     [&](Columns row) {
                       Record record;
                       if (read_body(row[1], RecordKind::kDevice, record) && record.device)
                         titles.emplace_back(to_count(row[0]), title_of(record));
                     }));
  for (const auto& [revision, title] : titles) {
    GPUPROBE_TRY(
        connection.run("UPDATE records SET title = $1 WHERE revision = $2", {title, revision}));
  }
  return {};
}

Result<> complete_choices(Connection& connection) {
  std::vector<std::string> owners;
  GPUPROBE_TRY(connection.run("SELECT DISTINCT owner FROM records WHERE kind = 'choice'", {},
                              [&](Columns row) { owners.emplace_back(row[0]); }));
  for (const std::string& owner : owners) GPUPROBE_TRY(complete_choices_of(connection, owner));
  return {};
}

}  // namespace gpuprobe
