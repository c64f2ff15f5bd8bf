// What the store itself must do, on both databases.
#include <gmock/gmock.h>

#include <gpuprobe/types/database.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <regex>

#include "io/file.hpp"
#include "io/records_file.hpp"
#include "server/sync/postgres.hpp"
#include "service/service.hpp"
#include "service/store/keys.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/fleet/servers.hpp"
#include "tests/support/small_disk.hpp"

namespace gpuprobe::testing {
namespace {

class DatabaseOn : public ::testing::TestWithParam<std::string> {
 protected:
  DatabaseOn() {
    if (GetParam() == "PostgreSQL") postgres_.emplace();
    database = postgres_ ? must(postgres_database(postgres_->settings()))
                         : sqlite_database(folder_.path("db"));
    store = std::make_shared<SqlStore>(database);
    service_ = std::make_shared<Service>("test", store, probe_in_process());
  }

  template <class Request>
  auto ask(const Request& request, const char* owner = "") {
    return must(LocalApi(service_, {Role::kWriter, owner}).call(request));
  }
  void run_script(const std::string& sql) const {
    must(must(database.connect(true))->run_script(sql));
  }

  // The fixture is a dump by SQLite's shell.
  void load_schema_1() const {
    std::string dump = must(read_text(source_path("tests/fixtures/store/schema-1.sql"), kMiB));
    if (postgres_)
      dump = std::regex_replace(dump.substr(dump.find("BEGIN")), std::regex("char\\(10\\)"),
                                "chr(10)");
    run_script(dump);
  }

 private:
  Scratch folder_;
  std::optional<Postgres> postgres_;
  std::shared_ptr<Service> service_;

 protected:
  gpuprobe::Database database;
  std::shared_ptr<SqlStore> store;
};

TEST_P(DatabaseOn, ADatabaseAndAnExportOfTheFirstVersionOpenWhole) {
  load_schema_1();
  const std::string old_export =
      must(read_text(source_path("tests/fixtures/store/schema-1.json"), kMiB));
  std::vector<Record> expected = must(read_records(old_export));
  const std::vector<Record> stored = ask(ListRequest{}).records;
  ASSERT_EQ(stored.size(), expected.size());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (expected[i].choice) expected[i].choice->how = How::kManual;
    EXPECT_EQ(body_json(stored[i]), body_json(expected[i]));
    EXPECT_EQ(stored[i].key, key_of(expected[i])) << "a changed key would double the record";
    EXPECT_EQ(stored[i].written_at, stored[i].updated_at);
  }
  const ImportResponse again = ask(ImportRequest{{{"old", old_export}}});
  EXPECT_EQ(again.changed + again.kept, 0);
  EXPECT_EQ(ask(BindRequest{"rebuilt", "scale"}).choices.at(0).earlier_build, true);
  EXPECT_EQ(ask(ProgramsRequest{}).programs.at(0).name, "scale.cubin");
  EXPECT_EQ(ask(ListRequest{.kind = RecordKind::kDevice, .search = "sm_90 580.178"}).total, 1);
  EXPECT_THAT(ask(DriversRequest{}).gpus, ::testing::IsEmpty()) << "its GPU was imported";
}

TEST_P(DatabaseOn, CountsAreEachUsersOwnAndFollowAnotherProcesssWrites) {
  ask(PutRequest{{ban(32)}});
  ask(PutRequest{{ban(64)}}, "uid:1");
  EXPECT_EQ(ask(StatusRequest{}, "uid:1").records.at("choice"), 2);
  EXPECT_EQ(ask(StatusRequest{}, "uid:2").records.at("choice"), 1);
  Record added = ban(96);
  added.key = key_of(added);
  must(SqlStore(database).put({&added, 1}, stamp_now("")));
  EXPECT_EQ(ask(StatusRequest{}, "uid:2").records.at("choice"), 2);
}

TEST_P(DatabaseOn, FlaggedLaunchesAreFoundByTheirReadableNames) {
  const auto seen = [](const char* kernel, SeenLaunch launch) {
    launch.launch.kernel = kernel;
    return Record{.launch = std::move(launch)};
  };
  ask(PutRequest{{seen("clean", {.program = R"("findings":)", .verdict = Verdict::kOk}),
                  seen("_Z1a", {.verdict = Verdict::kFails, .demangled = "flash<128>()"}),
                  seen("repaired", {.verdict = Verdict::kOk, .repaired = true}),
                  seen("warned", {.verdict = Verdict::kOk, .findings = {Finding{}}})}});
  EXPECT_EQ(ask(ListRequest{.page_size = 1, .only_flagged = true}).total, 3);
  EXPECT_EQ(ask(ListRequest{.search = "Flash 128", .only_flagged = true}).total, 1);
}

TEST_P(DatabaseOn, TheMigrationKeepsAHubsNodes) {
  load_schema_1();
  run_script(cat("INSERT INTO nodes VALUES ('n', '0.1.0', ", stamp_now("").time, ')'));
  EXPECT_EQ(must(store->nodes()).at(0).version, "0.1.0");
  const Count later = stamp_now("").time + 1;
  must(store->note_node({.name = "n", .last_seen = later, .gpus = {"GPU-1"}}, {"run", later}));
  const std::vector<Node> upgraded = must(store->nodes());
  ASSERT_EQ(upgraded.size(), 1);
  EXPECT_EQ(upgraded[0].gpus.size(), 1);
  EXPECT_NE(upgraded[0].id, "");
}

TEST_P(DatabaseOn, TheMigrationTellsATunersMarkFromAPersonsBan) {
  load_schema_1();
  run_script(
      R"(UPDATE records SET body = replace(body, '"note":""', '"note":"tuned as x in size class 21: hung"') WHERE revision = 4)");
  const Choice mark = ask(ParametersRequest{.kind = ChoiceKind::kBad}).values.at(0).choice;
  EXPECT_EQ(mark.how, How::kTuned);
  EXPECT_EQ(mark.failed_size_class, 21);
}

TEST_P(DatabaseOn, AUsersImportMakesNoCopyOfWhatIsPublished) {
  const PutResponse published = ask(PutRequest{{ban(32), ban(64), ban(96)}});
  ask(PutRequest{{ban(128)}}, "uid:1");
  const std::string exported = ask(ExportRequest{}, "uid:1").text;
  Record mended = ban(64);
  mended.choice->note = "mended";
  ask(PutRequest{{mended}, {published.keys[2]}});
  const ImportResponse imported = ask(ImportRequest{{{"mine", exported}}}, "uid:1");
  EXPECT_EQ(imported.changed, 0);
  EXPECT_EQ(imported.kept, 2);
}

TEST_P(DatabaseOn, AUserSeesAndUndoesOnlyTheirOwnChanges) {
  const Change theirs = ask(PutRequest{{ban(32)}, {}, "somebody else"}, "uid:0").change.value();
  EXPECT_EQ(theirs.author, "root");
  EXPECT_THAT(ask(HistoryRequest{}, "uid:1").changes, ::testing::IsEmpty());
  EXPECT_THROW(ask(UndoRequest{theirs.id}, "uid:1"), std::runtime_error);
  EXPECT_EQ(ask(UndoRequest{}, "uid:0").changed, 1);
}

TEST_P(DatabaseOn, TheHistoryIsBoundedAndALargeChangeComesBackWhole) {
  PutRequest many;
  for (Count i = 1; i <= 600; ++i) many.records.push_back(ban(i));
  const PutResponse stored = ask(many);
  run_script(
      "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "
      "INSERT INTO changes SELECT i, '', '', 'store', 0, 0, '{}' FROM n");
  EXPECT_EQ(ask(DeleteRequest{stored.keys}).change.value().removed, 600);
  EXPECT_EQ(must(must(database.connect(true))->number("SELECT count(*) FROM changes")), 1000);
  EXPECT_EQ(must(must(database.connect(true))->number("SELECT count(*) FROM history")), 600);
  ask(UndoRequest{});
  EXPECT_EQ(ask(ListRequest{}).total, 600);
}

TEST_P(DatabaseOn, ADeletionMarkIsKeptUntilTheFleetHasHadIt) {
  const PutResponse stored = ask(PutRequest{{ban(32), ban(64), ban(96)}});
  run_script(
      "WITH RECURSIVE n (i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 100013) "
      "INSERT INTO records (owner, key, kind, subject, title, origin, revision, deleted, "
      "updated_at, body) "
      "SELECT '', 'kernel/' || i, 'kernel', '', '', '', i, 1, 0, '' FROM n;"
      "UPDATE counters SET value = 100013 WHERE name = 'revision'");
  const auto marks_after_deleting = [&](std::size_t index) {
    ask(DeleteRequest{{stored.keys[index]}});
    return must(store->count({.with_deleted = true})) - must(store->count({}));
  };
  must(store->merge({}, SyncPlace{.pairing = 1, .sent = 8}));
  EXPECT_EQ(marks_after_deleting(0), 100'011 - 5);
  must(store->merge({}, SyncPlace{.pairing = 1, .sent = 200'000}));
  run_script(cat("UPDATE records SET updated_at = ", stamp_now("").time, " WHERE revision = 9"));
  EXPECT_EQ(marks_after_deleting(1), 100'000 + 1);
}

TEST(FirstVersion, IsReadOnADiskThatIsReadOnlyOrFullAndMigratedOnceThatEnds) {
  SmallDisk::in_own_namespace([] {
    for (const bool is_full : {false, true}) {
      const Scratch folder;
      const SmallDisk disk(folder.path());
      const gpuprobe::Database database = sqlite_database(folder.path("db"));
      must(must(database.connect(true))
               ->run_script(
                   must(read_text(source_path("tests/fixtures/store/schema-1.sql"), kMiB))));
      const std::string before = must(read_file(folder.path("db"), kGiB));
      is_full ? disk.fill() : disk.make_read_only();
      const auto store = std::make_shared<SqlStore>(database);
      LocalApi api(std::make_shared<Service>("test", store, probe_in_process()), {Role::kWriter});
      const auto choices = [&] { return must(api.call(BindRequest{"rebuilt", "scale"})).choices; };
      EXPECT_EQ(choices().at(0).earlier_build, true);
      EXPECT_FALSE(api.call(PutRequest{{ban(32)}}));
      const Count records = must(store->count({}));
      EXPECT_EQ(must(read_file(folder.path("db"), kGiB)), before);

      is_full ? disk.make_room() : disk.make_writable();
      must(api.call(PutRequest{{ban(32)}}));
      EXPECT_EQ(must(SqlStore(database).count({})), records + 1);
    }
  });
}

TEST_P(DatabaseOn, OnlyWhatRunsAloneHaveStoredIsDroppedOnceThereIsMuchOfIt) {
  constexpr Count kKernelsOfALargeBuild = 2000;
  const auto build = [](const std::string& program, Count version, Count kernels = 1) {
    std::vector<Record> records;
    Binary binary{.id = cat(program, version), .name = program};
    for (Count i = 0; i < kernels; ++i) {
      binary.kernels.push_back(cat(binary.id, '-', i));
      records.push_back({.kernel = Kernel{.name = cat('k', i), .id = binary.kernels.back()}});
    }
    records.push_back({.binary = std::move(binary)});
    return records;
  };
  const auto run = [&](std::vector<Record> records, const char* owner = "") {
    ask(PutRequest{.records = std::move(records), .from_run = true}, owner);
  };
  // Stored on purpose before a run and after one, imported, pinned, and another user's.
  ask(PutRequest{build("app", 100)});
  for (const Count version : {101, 100, 102, 103}) run(build("app", version));
  ask(PutRequest{build("app", 101)});
  ask(ImportRequest{.files = {{"file", write_records(build("app", 102))}}});
  ask(PutRequest{
      {{.choice = Choice{.kernel = "app103-0", .gpu = "sm_90", .values = {{"block", 32}}}}}});
  run(build("app", 104), "alice");
  run(build("other", 0));
  for (Count version = 0; version < 26; ++version)
    run(build("app", version, version < 6 ? kKernelsOfALargeBuild : 1));

  const auto count = [&](const char* key) {
    return ask(ListRequest{.keys = {key}}, "alice").total;
  };
  EXPECT_EQ(ask(ProgramsRequest{.name = "app"}).programs.at(0).total_builds, 23);
  for (const char* key :
       {"binary/app100", "kernel/app100-0", "binary/app101", "kernel/app101-0", "binary/app102",
        "kernel/app102-0", "kernel/app103-0", "binary/app104", "kernel/app104-0", "binary/other0",
        "kernel/other0-0", "binary/app6", "kernel/app1-0"})
    EXPECT_EQ(count(key), 1) << key;
  for (const char* key : {"binary/app103", "binary/app5", "kernel/app0-0", "kernel/app0-1999"})
    EXPECT_EQ(count(key), 0) << key;

  // Some jobs give each build's file a new name.
  std::vector<Record> renamed;
  for (Count name = 0; name < 200; ++name)
    renamed.push_back(build(cat("app-", name, '-'), 0).back());
  run(renamed);
  EXPECT_EQ(ask(ProgramsRequest{}).total, 201);
  EXPECT_EQ(ask(ProgramsRequest{.name = "app"}).programs.at(0).total_builds, 3);
}

INSTANTIATE_TEST_SUITE_P(Both, DatabaseOn, ::testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace gpuprobe::testing
