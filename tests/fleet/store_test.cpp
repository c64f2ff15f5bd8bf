// One suite for the store on both databases.
#include <gmock/gmock.h>

#include <filesystem>
#include <future>
#include <gpuprobe/types/database.hpp>
#include <gpuprobe/types/sync.hpp>

#include "server/sync/postgres.hpp"
#include "service/service.hpp"
#include "service/store/keys.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/fleet/servers.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

class StoreOn : public ::testing::TestWithParam<std::string> {
 protected:
  StoreOn() {
    if (GetParam() == "PostgreSQL") postgres_.emplace();
    store = open();
    service_ = std::make_shared<Service>("test", store, probe_in_process());
  }

  Database database() const {
    return postgres_ ? must(postgres_database(postgres_->settings()))
                     : sqlite_database(folder_.path("db"));
  }
  std::shared_ptr<SqlStore> open() const { return std::make_shared<SqlStore>(database()); }

  template <class Request>
  auto ask(const Request& request, const char* owner = "") {
    return must(LocalApi(service_, {Role::kWriter, owner}).call(request));
  }

  static Record named(std::string name) { return {.kernel = Kernel{.name = std::move(name)}}; }

 private:
  Scratch folder_;
  std::optional<Postgres> postgres_;
  std::shared_ptr<Service> service_;

 protected:
  std::shared_ptr<SqlStore> store;
};

TEST_P(StoreOn, PutIsIdempotentListIsPagedAndTextStaysText) {
  const std::string hostile = "'); DROP TABLE records; --%_\\é";
  const PutRequest request{{named("a"), named(hostile), named(std::string(9000, 'n'))}};
  EXPECT_EQ(ask(request).changed, 3);
  EXPECT_EQ(ask(request).changed, 0);
  const ListResponse first = ask(ListRequest{.page_size = 2});
  const ListResponse second = ask(ListRequest{.page_size = 2, .cursor = first.next_cursor});
  EXPECT_EQ(first.total, 3);
  EXPECT_EQ(first.records.at(1).kernel->name, hostile);
  EXPECT_EQ(second.records.size(), 1);
  EXPECT_FALSE(second.next_cursor);
  EXPECT_EQ(ask(ListRequest{.search = "%_"}).total, 1);
  EXPECT_EQ(ask(ListRequest{.search = "drop TABLE"}).total, 1);
  EXPECT_EQ(ask(ListRequest{.search = std::string(60'000, 'n')}).total, 0);
  EXPECT_EQ(ask(ListRequest{.subject = std::string(9000, 'n')}).total, 1);
}

TEST_P(StoreOn, AUserSeesWhatIsPublishedAndTheirOwnAndDeletesOnlyTheirOwn) {
  const PutResponse published = ask(PutRequest{{named("for all")}});
  ask(PutRequest{{named("mine")}}, "uid:1");
  EXPECT_EQ(ask(ListRequest{}, "uid:1").total, 2);
  EXPECT_EQ(ask(ListRequest{}, "uid:2").total, 1);
  EXPECT_EQ(ask(DeleteRequest{published.keys}, "uid:1").deleted, 0);
  EXPECT_EQ(ask(DeleteRequest{published.keys}).deleted, 1);
  EXPECT_EQ(ask(WatchRequest{}, "uid:2").records.size(), 1);
}

TEST_P(StoreOn, WatchSeesAnotherProcessesWritesAndDeletions) {
  const PutResponse stored = ask(PutRequest{{ban(64)}});
  auto watching = std::async([&] {
    return ask(WatchRequest{stored.revision, {RecordKind::kChoice}, 30000});
  });
  must(open()->remove(stored.keys, stamp_now("")));
  const WatchResponse seen = watching.get();
  ASSERT_EQ(seen.records.size(), 1);
  EXPECT_TRUE(seen.records[0].deleted);
  EXPECT_EQ(ask(PutRequest{{ban(64)}}).changed, 1);
}

TEST_P(StoreOn, TheLaterVersionWinsInWhateverOrderTheyArrive) {
  const auto version = [](const char* note, const char* origin, Count time) {
    Record record = ban(64);
    record.key = key_of(record);
    record.choice->note = note;
    record.origin = origin;
    record.updated_at = time;
    return std::vector{record};
  };
  EXPECT_EQ(must(store->merge(version("second", "B", 20), {})).changed, 1);
  EXPECT_EQ(must(store->merge(version("second", "B", 20), {})).changed, 0);
  EXPECT_EQ(must(store->merge(version("first", "z", 10), {})).changed, 0);
  EXPECT_EQ(must(store->merge(version("tie", "a", 20), {})).changed, 1);
  // An edit made on a slow clock still comes after what it edits.
  must(store->put(version("edited", "", 0), {"", "slow", 5}));
  EXPECT_EQ(must(store->find({})).at(0).updated_at, 21);
}

TEST_P(StoreOn, HistoryAndActivityAreBounded) {
  PutRequest request;
  for (Count i = 0; i < 10'005; ++i)
    request.records.push_back({.launch = SeenLaunch{.launch = {.dynamic_shared = i}}});
  for (Count i = 0; i < 105; ++i)
    request.records.push_back({.device = Profile{.name = "g", .uuid = "GPU-1", .cuda_version = i}});
  ask(request);
  EXPECT_EQ(ask(ListRequest{RecordKind::kLaunch}).total, 10'000);
  const ListResponse history = ask(ListRequest{RecordKind::kDevice});
  EXPECT_EQ(history.total, 100);
  EXPECT_EQ(history.records.back().device->cuda_version, 104);
}

TEST_P(StoreOn, NodesThatLeftLongAgoAreForgotten) {
  must(store->note_node({.name = "gone", .last_seen = 1'000'000}, {}));
  must(store->note_node({.name = "here", .last_seen = stamp_now("").time}, {}));
  EXPECT_EQ(must(must(database().connect(true))->number("SELECT count(*) FROM nodes")), 1);
}

TEST_P(StoreOn, ANodeOfTheFirstVersionKeepsItsPlaceWhenItIsUpgraded) {
  ask(SyncRequest{.node = "n", .version = "0.1.0"});
  const std::string id = ask(StatusRequest{}).nodes.at(0).id;
  ask(SyncRequest{.node = "n", .version = "new", .report = NodeReport{"run", 0, {"GPU-1"}}});
  const std::vector<Node> nodes = ask(StatusRequest{}).nodes;
  ASSERT_EQ(nodes.size(), 1);
  EXPECT_EQ(nodes[0].id, id);
  EXPECT_EQ(nodes[0].version, "new");
}

TEST_P(StoreOn, BrokenClonesOfAWorkingNodeAreEachListed) {
  const Count start = stamp_now("").time - 100'000;
  const auto report = [&](const char* run, Count started, Count now, bool works) {
    Node node{.name = "n", .last_seen = start + now, .gpus = {"GPU-1"}};
    if (!works) node.probe_error = "broken";
    must(store->note_node(node, {run, start + started}));
  };
  for (const Count now : {0, 40'000, 80'000}) {
    report("original", 0, now, true);
    report("clone", 1000, now + 1000, false);
    report("another", 2000, now + 2000, false);
  }
  const std::vector<Node> nodes = must(store->nodes());
  ASSERT_EQ(nodes.size(), 3);
  for (const Node& node : nodes) EXPECT_EQ(node.gpus.size(), node.probe_error ? 0 : 1);
}

TEST_P(StoreOn, AHubTakesFromANodeOnlyTheGpusThatItProbed) {
  const auto gpu = [](const char* uuid, Source source, const char* node) {
    Record record{.origin = "n", .updated_at = 1, .device = h100()};
    record.device->uuid = uuid;
    record.device->source = source;
    record.device->node = node;
    record.key = key_of(record);
    return record;
  };
  const std::string key = ask(PutRequest{{gpu("GPU-0", Source::kImported, "")}}).keys.at(0);
  const Record removal{
      .key = key, .origin = "n", .deleted = true, .updated_at = stamp_now("").time + 1000};
  ask(SyncRequest{
      .node = "n",
      .records = {gpu("GPU-1", Source::kProbed, "n"), gpu("GPU-2", Source::kImported, "n"),
                  gpu("GPU-3", Source::kProbed, "laptop"), removal}});
  std::vector<std::string> uuids;
  for (const Record& record : ask(ListRequest{}).records)
    uuids.push_back(record.device.value().uuid.value());
  EXPECT_THAT(uuids, ::testing::ElementsAre("GPU-0", "GPU-1"));
}

TEST_P(StoreOn, ARepeatedUndoGetsItsFirstAnswerAndTakesBackNoMore) {
  for (const Count block : {32, 64, 96}) ask(PutRequest{{ban(block)}});
  const PutResponse first = ask(UndoRequest{.request_id = "a"});
  EXPECT_EQ(to_json(ask(UndoRequest{.request_id = "a"})), to_json(first));
  EXPECT_EQ(ask(ListRequest{}).total, 2);
  ask(UndoRequest{.request_id = "b"});
  EXPECT_EQ(ask(ListRequest{}).total, 1);
}

TEST(StoredGpus, FitTakesEqualCardsTogetherHoweverManyThereAre) {
  const Home home;
  std::vector<Record> records(10'003, {.device = h100()});
  for (std::size_t i = 0; i < records.size(); ++i) {
    Profile& gpu = records[i].device.value();
    gpu.uuid = cat("GPU-", i);
    gpu.node = cat("node-", i / 8);
    gpu.index = i % 8;
    gpu.attributes = {{"pci_bus_id", i % 8}};
    if (i < 2) gpu.shared_per_block_optin = 64 * kKiB;
    records[i].key = cat("device/", i);
  }
  must(SqlStore(sqlite_database(home.path("gpuprobe.db"))).put(records, stamp_now("")));
  const auto fitted = home.gpuprobe({"fit", source_path("examples/hvm.toml"), "--gpu", "stored",
                                     "--gpu", "t4", "--free-memory", "100GiB", "--json"})
                          .json<FitResponse>();
  ASSERT_EQ(fitted.results.size(), 3);
  EXPECT_EQ(fitted.results[0].gpu_count, 2);
  EXPECT_EQ(fitted.results[0].values.at("L"), 5248);
  EXPECT_EQ(fitted.results[1].gpu_count, 10'001);
  EXPECT_EQ(fitted.results[1].values.at("L"), 8192);
  EXPECT_EQ(fitted.results[2].gpu_count, std::nullopt);
  EXPECT_EQ(fitted.common.at("L"), 5248);
}

TEST(Bounds, AUsersQuotaCountsBytesAndNotCharacters) {
  const Scratch folder;
  const Database database = sqlite_database(folder.path("db"));
  SqlStore store(database);
  std::vector records{ban(64)};
  records[0].key = key_of(records[0]);
  must(store.put(records, stamp_now("uid:1")));
  // It has no characters for length(), which stops at a NUL.
  must(must(database.connect(true))
           ->run("UPDATE records SET title = CAST(zeroblob(1 << 28) AS TEXT)"));
  records[0].key += '2';
  EXPECT_THAT(error_of(store.put(records, stamp_now("uid:1"))),
              ::testing::HasSubstr("each user may store"));
}

TEST_P(StoreOn, LargeRecordsMakeShorterPagesAndNoneIsSkipped) {
  for (int i = 0; i < 5; ++i)
    ask(PutRequest{{{.binary = Binary{.id = cat(i), .kernels = {std::string(12 << 20, 'k')}}}}});
  const ListResponse first = ask(ListRequest{});
  EXPECT_EQ(first.records.size(), 3);
  EXPECT_EQ(first.total, 5);
  EXPECT_EQ(ask(ListRequest{.cursor = first.next_cursor}).records.size(), 2);
  EXPECT_EQ(ask(WatchRequest{.after_revision = ask(WatchRequest{}).revision}).records.size(), 2);
}

TEST(Bounds, TheFileStopsGrowingOnceHistoryAndActivityAreFull) {
  const Scratch folder;
  LocalApi api(std::make_shared<Service>(
                   "test", std::make_shared<SqlStore>(sqlite_database(folder.path("db"))),
                   probe_in_process()),
               {Role::kWriter});
  Count next = 0;
  const auto size_after_rounds = [&](int rounds) {
    while (rounds-- > 0) {
      PutRequest request;
      for (int i = 0; i < 4000; ++i)
        request.records.push_back({.launch = SeenLaunch{.launch = {.dynamic_shared = ++next}}});
      for (int i = 0; i < 40; ++i)
        request.records.push_back(
            {.device = Profile{.name = "g", .uuid = "GPU-1", .cuda_version = ++next}});
      must(api.call(request));
    }
    return std::filesystem::file_size(folder.path("db"));
  };
  const auto full = size_after_rounds(4);
  EXPECT_LT(size_after_rounds(6), full + full / 10);
}

INSTANTIATE_TEST_SUITE_P(Both, StoreOn, ::testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace gpuprobe::testing
