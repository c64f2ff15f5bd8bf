#include "cli/own_records.hpp"

#include <unistd.h>

#include <algorithm>
#include <gpuprobe/types/database.hpp>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/locations.hpp"
#include "io/record_body.hpp"
#include "io/records_file.hpp"

namespace gpuprobe {
namespace {

// Holds the version of which the machine's daemon has everything. It spares later commands the
// comparison, and lets the user delete from the daemon without being told to copy again.
std::string mark_path() { return host_state_path("migrated"); }

Result<> write_mark(const std::string& version) {
  GPUPROBE_TRY(make_folder_for(mark_path(), 0700));
  return write_file(mark_path(), version);
}

bool is_machine_daemon(std::string_view store) { return store.ends_with(kSystemSocket); }

// The user's own record overrides a published one, but not one that they have stored since.
bool stands_in_for(const Record& served, const Record& own, bool administrator) {
  const bool is_the_users = administrator || !served.owner.empty();
  return (is_the_users && served.updated_at >= own.updated_at) ||
         body_json(served) == body_json(own);
}

// Newest first. It stops early once it has `enough`.
Result<std::vector<Record>> lacking_records(Session& session, const StatusResponse& status,
                                            Count enough) {
  constexpr Count kFirstPage = 16;
  constexpr Count kLargestPage = 1024;
  const auto own = connect({.deadline = session.connection.deadline, .own_database = true});
  std::vector<Record> lacking;
  ListRequest query{.newest_first = true, .page_size = kFirstPage};
  do {
    auto [page, cursor, total, store] = GPUPROBE_TRY(own->call(query));
    if (page.empty()) break;
    query.cursor = cursor;
    query.page_size = std::min(query.page_size * 4, kLargestPage);
    // A key can have a published record and one of the caller's.
    ListRequest request{.page_size = 2 * kLargestPage};
    for (const Record& record : page) request.keys.push_back(record.key);
    std::map<std::string, Record> served;
    for (Record& record : GPUPROBE_TRY(session.call(request)).records) {
      if (!record.owner.empty() || !served.contains(record.key)) served[record.key] = record;
    }
    for (Record& record : page) {
      const auto found = served.find(record.key);
      if (found == served.end() ||
          !stands_in_for(found->second, record, status.role == "administrator")) {
        lacking.push_back(std::move(record));
      }
    }
  } while (query.cursor && std::ssize(lacking) < enough);
  return lacking;
}

Result<> copy(Session& session, std::span<const Record> records, Migration& migration) {
  constexpr std::size_t kRecordsInAnImport = 10'000;
  while (!records.empty()) {
    const std::span<const Record> some =
        records.first(std::min(records.size(), kRecordsInAnImport));
    const ImportResponse response = GPUPROBE_TRY(session.call(
        ImportRequest{.files = {{migration.from, write_records(some)}}, .replace = true}));
    for (const std::string& note : response.notes) session.tell(note);
    migration.copied += response.records;
    records = records.subspan(some.size());
  }
  return {};
}

Result<> mention(Session& session) {
  if (!session.is_connected() || environment("GPUPROBE_HOME") || access(kSystemSocket, F_OK) != 0) {
    return {};
  }
  const std::optional<std::string> version = file_version(database_path());
  if (!version) return {};
  if (const auto mark = read_file(mark_path(), kKiB); mark && *mark == version) return {};
  const StatusResponse status = GPUPROBE_TRY(session.call(StatusRequest{}));
  if (!is_machine_daemon(status.store)) return {};
  if (GPUPROBE_TRY(lacking_records(session, status, 1)).empty()) {
    return write_mark(*version);
  }
  session.tell(cat(database_path(), " holds records that this machine's daemon lacks; to ",
                   status.role == "administrator" ? "publish them for every user" : "copy them",
                   ", run: gpuprobe migrate"));
  return {};
}

}  // namespace

Result<Migration> migrate_own_records(Session& session) {
  const std::optional<std::string> version = file_version(database_path());
  const StatusResponse status = GPUPROBE_TRY(session.call(StatusRequest{}));
  Migration migration{.from = database_path(), .store = status.store};
  if (!version) return migration;
  std::vector<Record> records = GPUPROBE_TRY(lacking_records(session, status, kUnbounded));
  std::reverse(records.begin(), records.end());
  GPUPROBE_TRY(copy(session, records, migration));
  if (is_machine_daemon(status.store)) std::ignore = write_mark(*version);
  return migration;
}

void mention_own_records(Session& session) { std::ignore = mention(session); }

}  // namespace gpuprobe
