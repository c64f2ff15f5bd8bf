#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <gpuprobe/types/suggest.hpp>
#include <gpuprobe/types/sync.hpp>

#include "client/connect.hpp"
#include "io/file.hpp"
#include "tests/fleet/servers.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct FleetNode {
  FleetNode(const char* name, const std::string& driver, const Credentials& credentials,
            const std::vector<const Hub*>& hubs) {
    home.environment["GPUPROBE_NODE"] = name;
    home.write("driver.txt", driver);
    arguments = {"--sync-token-file", credentials.path("write"),
                 "--sync-ca",         credentials.path("certificate"),
                 "--labels-file",     home.path("labels")};
    for (const Hub* hub : hubs) arguments.insert(arguments.end(), {"--sync-to", hub->address()});
    daemon = home.start_daemon(arguments);
  }

  void restart() {
    daemon.reset();
    daemon = home.start_daemon(arguments);
  }
  SyncStatus sync() const { return must(api->call(StatusRequest{})).sync.value(); }

  std::size_t choices() const { return must(api->call(BindRequest{"k"})).choices.size(); }
  bool reaches(std::size_t count) const {
    return eventually([&] { return choices() == count; });
  }

  Home home;
  Arguments arguments;
  std::unique_ptr<Process> daemon;
  std::shared_ptr<Api> api = connect({.address = home.address()});
};

class Fleet : public ::testing::Test {
 protected:
  Outcome at_hub(const Arguments& arguments, const char* token = "read") const {
    Home home;
    home.environment.insert({{"GPUPROBE_ADDRESS", hub.address()},
                             {"GPUPROBE_TOKEN_FILE", credentials.path(token)},
                             {"GPUPROBE_CA_FILE", credentials.path("certificate")}});
    return home.gpuprobe(arguments);
  }

  bool hub_reaches(const char* kind, Count count) const {
    return eventually(
        [&] { return must(operator_api->call(StatusRequest{})).records[kind] == count; });
  }

  std::vector<Node> nodes() const { return must(operator_api->call(StatusRequest{})).nodes; }
  // Whether the hub comes to list this many nodes that work, and this many that are broken.
  bool lists(Count working, Count broken) const {
    return eventually([&] {
      Count counts[2] = {};
      for (const Node& node : nodes()) ++counts[node.probe_error ? 1 : 0];
      return counts[0] == working && counts[1] == broken;
    });
  }

  Postgres database;
  Credentials credentials;
  Hub hub{database, credentials};
  std::unique_ptr<GrpcApi> operator_api = credentials.client(hub.address());
};

const std::string kAmpere =
    "serial 1\ndriver 550.1\nname NVIDIA A10\ncudaDevAttrComputeCapabilityMajor "
    "8\ncudaDevAttrComputeCapabilityMinor 6\n";

TEST_F(Fleet, NodesGetTheChoicesForTheirGpusAndTheHubKnowsWhereAnImageFails) {
  const FleetNode hopper("hopper", "gpus 2\n", credentials, {&hub});
  const FleetNode ampere("ampere", kAmpere, credentials, {&hub});
  const PutResponse stored =
      must(operator_api->call(PutRequest{{ban(64), ban(128, "sm_90"), ban(256, "8.6")}}));
  EXPECT_TRUE(hopper.reaches(2));
  EXPECT_TRUE(ampere.reaches(1));
  must(ampere.api->call(DeleteRequest{{stored.keys[2]}}));
  must(ampere.api->call(PutRequest{{ban(512)}}));
  EXPECT_TRUE(hopper.reaches(3));
  EXPECT_EQ(must(operator_api->call(BindRequest{"k"})).choices.size(), 3);

  ASSERT_TRUE(hub_reaches("device", 3));
  database.run_sql("UPDATE nodes SET last_seen = last_seen - 600000 WHERE name = 'ampere'");
  EXPECT_THAT(hub.metrics(), HasSubstr("gpuprobe_nodes{state=\"stale\"} 1\n"));
  const Outcome checked =
      at_hub({"check", build_path("test-kernels/h100.cubin"), "plain", "--gpu", "stored"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, HasSubstr("NVIDIA A10 in ampere"));
  EXPECT_THAT(checked.err, HasSubstr("mixed drivers: 550.1 on 1 node, 580.178.04 on 1 node"));
  EXPECT_THAT(checked.err, HasSubstr("1 stale node"));
  EXPECT_THAT(at_hub({"nodes"}).out, ::testing::ContainsRegex("hopper +2 x NVIDIA H100"));
  EXPECT_THAT(must(read_file(ampere.home.path("labels"), kMiB)), HasSubstr("/gpuprobe.sm=86\n"));
}

TEST_F(Fleet, NoAcknowledgedWriteIsLostOrDoubledThroughFailures) {
  Hub spare(database, credentials);
  FleetNode writer("writer", "", credentials, {&hub, &spare});
  const FleetNode reader("reader", "serial 1\n", credentials, {&spare, &hub});
  std::size_t written = 0;
  const auto write_some = [&] {
    for (int i = 0; i < 10; ++i) must(writer.api->call(PutRequest{{ban(++written)}}));
    EXPECT_EQ(writer.choices(), written);
  };
  write_some();
  hub.process->signal(SIGKILL);
  write_some();
  EXPECT_TRUE(reader.reaches(written));
  hub.start();
  database.stop();
  write_some();
  database.start();
  EXPECT_TRUE(reader.reaches(written));
  // Cut off, and killed with its queue unsent.
  for (const Hub* one : {&hub, &spare}) one->process->signal(SIGSTOP);
  write_some();
  writer.restart();
  write_some();
  for (const Hub* one : {&hub, &spare}) one->process->signal(SIGCONT);
  EXPECT_TRUE(reader.reaches(written));
  // One revision for each choice means that none was applied twice. A node stores its GPU again at
  // each start.
  const StatusResponse status = must(operator_api->call(StatusRequest{}));
  EXPECT_EQ(status.records.at("choice"), written);
  EXPECT_LE(status.revision, written + status.records.at("device") + 1);
}

TEST_F(Fleet, NodesRefillAHubWhoseDatabaseWasLost) {
  const FleetNode node("node", "", credentials, {&hub});
  must(operator_api->call(PutRequest{{ban(64)}}));
  ASSERT_TRUE(node.reaches(1));
  hub.process.reset();
  database.run_sql("DROP TABLE records, counters, nodes, changes, history, undo_answers");
  hub.start();
  EXPECT_TRUE(
      eventually([&] { return must(operator_api->call(BindRequest{"k"})).choices.size() == 1; }));
}

// The node has received nothing since the backup, so no revision that it knows is missing.
TEST_F(Fleet, NodesRefillAHubThatWasRestoredFromABackup) {
  const FleetNode early("early", "serial 1\n", credentials, {&hub});
  must(operator_api->call(PutRequest{{ban(64)}}));
  ASSERT_TRUE(early.reaches(1) && hub_reaches("device", 1));
  const std::string backup = credentials.path("backup");
  database.run_client("pg_dump", {"--format=custom", "--file", backup});
  const FleetNode late("late", "", credentials, {&hub});
  ASSERT_TRUE(late.reaches(1) && hub_reaches("device", 2));
  hub.process.reset();
  database.run_client("pg_restore", {"--clean", "--single-transaction", backup});
  hub.start();
  EXPECT_TRUE(hub_reaches("device", 2));
}

TEST_F(Fleet, ARetiredNodeIsGoneWithItsHistoryUntilItStartsAgain) {
  FleetNode node("old", "gpus 2\n", credentials, {&hub});
  ASSERT_TRUE(hub_reaches("device", 2));
  node.home.write("driver.txt", "gpus 2\ndriver 590.1\n");
  node.daemon->signal(SIGHUP);
  ASSERT_TRUE(hub_reaches("device", 4));
  EXPECT_THAT(at_hub({"nodes", "--retire", "old"}, "write").err, HasSubstr("stop its daemon"));
  node.daemon.reset();
  database.run_sql("UPDATE nodes SET last_seen = last_seen - 600000");
  EXPECT_THAT(at_hub({"nodes", "--retire", "olt"}, "write").err, HasSubstr("did you mean 'old'"));
  EXPECT_THAT(at_hub({"nodes", "--retire", "old"}).err, HasSubstr("read-only"));
  const std::string card = *must(operator_api->call(ListRequest{})).records.at(0).device->uuid;
  EXPECT_THAT(at_hub({"nodes", "--retire", card}, "write").out, HasSubstr("1 x NVIDIA H100"));
  EXPECT_THAT(at_hub({"nodes", "--retire", "old"}, "write").out, HasSubstr("No node has reported"));
  EXPECT_TRUE(hub_reaches("device", 0));
  node.daemon = node.home.start_daemon(node.arguments);
  EXPECT_TRUE(hub_reaches("device", 2));
}

TEST_F(Fleet, ANodeWhoseDriverBreaksIsShownAsBrokenUntilItIsMended) {
  FleetNode node("node", "", credentials, {&hub});
  ASSERT_TRUE(lists(1, 0) && hub_reaches("device", 1));
  const Node healthy = nodes().at(0);
  const std::string metric = cat(R"(node_probe_success{Hostname="node",id=")", healthy.id, "\"} ");
  EXPECT_THAT(hub.metrics(), HasSubstr(metric + '1'));
  // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, as after an update without a reboot.
  node.home.write("driver.txt", "init 803\n");
  node.daemon->signal(SIGHUP);
  ASSERT_TRUE(lists(0, 1));
  const Outcome listed = at_hub({"nodes"});
  EXPECT_THAT(listed.out, ::testing::ContainsRegex("node +1 x NVIDIA H100 80GB HBM3 +broken"));
  EXPECT_THAT(listed.out, HasSubstr("node: " + nodes().at(0).probe_error.value()));
  EXPECT_THAT(at_hub({"nodes", "--json"}).out, ::testing::ContainsRegex("\"probe_error\": ?\""));
  EXPECT_THAT(hub.metrics(), HasSubstr(metric + '0'));
  EXPECT_THAT(
      at_hub({"check", build_path("test-kernels/h100.cubin"), "plain", "--gpu", "stored"}).err,
      HasSubstr("1 broken node"));

  node.home.write("driver.txt", "init crash\n");
  const auto first_error = nodes().at(0).probe_error;
  node.restart();
  ASSERT_TRUE(eventually([&] { return nodes().at(0).probe_error != first_error; }) && lists(0, 1));
  EXPECT_EQ(nodes().at(0).gpus, healthy.gpus);
  node.home.write("driver.txt", "");
  node.restart();
  ASSERT_TRUE(lists(1, 0));
  EXPECT_EQ(nodes().at(0).id, healthy.id);
}

TEST_F(Fleet, AClonedMachineIsToldApartAndCanBeRetiredAlone) {
  FleetNode original("worker", "", credentials, {&hub});
  ASSERT_TRUE(lists(1, 0) && hub_reaches("device", 1));
  const std::string original_id = nodes().at(0).id;
  FleetNode clone("worker", kAmpere, credentials, {&hub});
  ASSERT_TRUE(lists(2, 0));
  clone.daemon.reset();
  original.daemon->signal(SIGSTOP);
  std::filesystem::copy_file(original.home.path("gpuprobe.db"), clone.home.path("gpuprobe.db"),
                             std::filesystem::copy_options::overwrite_existing);
  original.daemon->signal(SIGCONT);
  clone.restart();
  ASSERT_TRUE(eventually([&] { return clone.sync().last_answer && clone.sync().unsent == 0; }));
  ASSERT_TRUE(lists(2, 0) && hub_reaches("device", 2));
  const Outcome listed = at_hub({"nodes"});
  EXPECT_THAT(listed.out,
              ::testing::ContainsRegex(original_id + ". +1 x NVIDIA H100 80GB HBM3 +580"));
  EXPECT_THAT(listed.out, ::testing::ContainsRegex(". +1 x NVIDIA A10 +550"));
  EXPECT_THAT(listed.err, HasSubstr("several machines share a name"));

  clone.daemon.reset();
  database.run_sql(
      cat("UPDATE nodes SET last_seen = last_seen - 600000 WHERE id <> '", original_id, "'"));
  EXPECT_EQ(at_hub({"nodes", "--retire", "worker"}, "write").status, 0);
  ASSERT_TRUE(lists(1, 0) && hub_reaches("device", 1));
  EXPECT_EQ(nodes().at(0).id, original_id);
}

TEST_F(Fleet, AContainerThatLosesItsFilesOrItsNameIsListedOnce) {
  std::optional<FleetNode> container;
  const auto create = [&](const char* name) {
    container.emplace(name, "", credentials, std::vector<const Hub*>{&hub});
    return eventually([&] { return container.value().sync().last_answer.has_value(); });
  };
  ASSERT_TRUE(create("first"));
  const std::string id = nodes().at(0).id;
  ASSERT_TRUE(create("first") && lists(1, 0));
  EXPECT_EQ(nodes().at(0).id, id);
  ASSERT_TRUE(create("second"));
  database.run_sql("UPDATE nodes SET last_seen = last_seen - 600000 WHERE name = 'first'");
  ASSERT_TRUE(lists(1, 0));
  EXPECT_EQ(nodes().at(0).name, "second");
}

TEST_F(Fleet, ANodeSaysWhatItHasYetToSendAndKeepsImportedGpusToItself) {
  const FleetNode node("node", "", credentials, {&hub});
  ASSERT_TRUE(hub_reaches("device", 1) && eventually([&] { return node.sync().unsent == 0; }));
  hub.process.reset();
  const Outcome imported = node.home.gpuprobe(
      {"import", "-"}, "name, memory.total [MiB], compute_cap\nTesla T4, 15360 MiB, 7.5\n");
  ASSERT_EQ(imported.status, 0) << imported.err;
  must(node.api->call(PutRequest{{ban(32), ban(64)}}));
  ASSERT_TRUE(eventually([&] { return node.sync().error.has_value(); }));
  EXPECT_EQ(node.sync().unsent, 2);
  const std::string report = node.home.gpuprobe({"doctor"}).out;
  EXPECT_THAT(report, ::testing::ContainsRegex("hub.. .problem.: .*2 records yet to send"));
  EXPECT_THAT(report, Not(HasSubstr("127.0.0.1")));

  hub.start();
  ASSERT_TRUE(eventually([&] { return node.sync().unsent == 0 && !node.sync().error; }));
  EXPECT_TRUE(hub_reaches("choice", 2) && hub_reaches("device", 1));
  EXPECT_THAT(node.home.gpuprobe({"doctor"}).out, HasSubstr("nothing waits to be sent"));
}

TEST_F(Fleet, ARecordThatEitherSideRefusesHoldsUpNoOther) {
  must(operator_api->call(PutRequest{{ban(32), ban(64)}}));
  // As a newer gpuprobe might allow.
  database.run_sql(
      R"(UPDATE records SET body = replace(body, '{"kernel"', '{"size_class":99,"kernel"') WHERE revision = 1)");
  const FleetNode node("node", "", credentials, {&hub});
  EXPECT_TRUE(node.reaches(1));
  EXPECT_THAT(node.daemon->err(), HasSubstr("passed over a record"));
  must(node.api->call(PutRequest{{ban(96), ban(128, std::string("a\0b", 3)), ban(160)}}));
  EXPECT_TRUE(
      eventually([&] { return must(operator_api->call(BindRequest{"k"})).choices.size() == 4; }));
  EXPECT_THAT(node.daemon->err(), HasSubstr("NUL character"));
}

TEST_F(Fleet, AHubStartsBeforeItsDatabase) {
  hub.process.reset();
  database.stop();
  hub.start();
  EXPECT_THAT(error_of(operator_api->call(ListRequest{})), HasSubstr("database PostgreSQL"));
  database.start();
  // PgBouncer refuses clients until its own next attempt has succeeded.
  EXPECT_TRUE(eventually([&] { return !!operator_api->call(PutRequest{{ban(64)}}); }));
}

TEST_F(Fleet, ARotatedTokenIsPickedUpWithoutRestartingTheNodes) {
  const FleetNode node("node", "", credentials, {&hub});
  must(operator_api->call(PutRequest{{ban(64)}}));
  ASSERT_TRUE(node.reaches(1));
  credentials.write("write", "0123456789-the-next-one\n");
  hub.process.reset();
  hub.start();
  must(node.api->call(PutRequest{{ban(96)}}));
  EXPECT_TRUE(eventually([&] {
    const auto bound = operator_api->call(BindRequest{"k"});
    return bound && bound->choices.size() == 2;
  }));
}

TEST_F(Fleet, ACredentialGivesOnlyItsRoleAndNeverReachesALog) {
  EXPECT_THAT(error_of(credentials.client(hub.address(), "wrong")->call(ListRequest{})),
              HasSubstr("valid credential"));
  const auto reader = credentials.client(hub.address(), "read");
  EXPECT_TRUE(reader->call(ListRequest{}));
  EXPECT_THAT(error_of(reader->call(PutRequest{{ban(64)}})), HasSubstr("read-only"));
  EXPECT_THAT(error_of(reader->call(SyncRequest{.node = "n", .records = {ban(64)}})),
              HasSubstr("read-write"));
  database.stop();
  EXPECT_FALSE(reader->call(ListRequest{}));
  EXPECT_THAT(hub.process->err(), Not(::testing::ContainsRegex("0123456789|hunter2")));
}

TEST(FleetSettings, TheDaemonRefusesAnUnprotectedAddress) {
  Home home;
  const Credentials credentials;
  const Credentials other;
  home.environment["GPUPROBE_POSTGRES"] = "postgresql://user:hunter2@secret@[bad";
  const std::vector<std::pair<Arguments, const char*>> cases{
      {{"--listen", "0.0.0.0:0", "--write-token-file", credentials.path("write")}, "needs TLS"},
      {{"--http", "0.0.0.0:0", "--tls-cert", credentials.path("certificate"), "--tls-key",
        credentials.path("key")},
       "credential"},
      {{"--listen", "127.0.0.1:0"}, "token"},
      {{"--tls-cert", credentials.path("certificate"), "--tls-key", other.path("key")},
       "not the key of"},
      {{"--tls-cert", credentials.path("key"), "--tls-key", credentials.path("certificate")},
       "no certificate"},
      {{"--hub", "--listen", "127.0.0.1:0", "--write-token-file", credentials.path("write")},
       "GPUPROBE_POSTGRES"}};
  for (auto [arguments, expected] : cases) {
    arguments.insert(arguments.begin(), build_path("bin/gpuprobed"));
    const Outcome outcome = run(arguments, home.environment);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(expected));
    EXPECT_THAT(outcome.err, Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace gpuprobe::testing
