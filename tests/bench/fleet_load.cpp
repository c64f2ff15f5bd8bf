// Simulated nodes of 8 GPUs on two real hubs and a real PostgreSQL: how fast a new choice spreads,
// and what a node costs. usage: fleet_load [NODES]
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <gpuprobe/types/sync.hpp>
#include <thread>

#include "io/file.hpp"
#include "server/sync/postgres.hpp"
#include "service/store/keys.hpp"
#include "tests/bench/usage.hpp"
#include "tests/fleet/servers.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Speaks as server/sync/syncer.cpp does, over a TLS connection of its own, without a store.
struct SimulatedNode {
  void live(int number, std::atomic<int>& joined) {
    SyncRequest request{.node = cat("node-", number), .version = "simulated"};
    NodeReport report{.run = "simulated"};
    for (int i = 0; i < 8; ++i) {
      Record& record = request.records.emplace_back(
          Record{.origin = request.node, .updated_at = 1, .device = h100()});
      record.device->source = Source::kProbed;
      record.device->node = request.node;
      record.device->uuid = cat("GPU-", number, '-', i);
      record.key = key_of(record);
      report.gpus.push_back(record.device->uuid.value());
    }
    request.report = report;
    while (!hub->call(request)) std::this_thread::sleep_for(std::chrono::milliseconds(500));
    ++joined;
    request = {.node = request.node,
               .after_revision = 0,
               .gpus = {h100().name, "9.0"},
               .wait_ms = 25'000,
               .report = report};
    while (const auto response = hub->call(request)) {
      if (!response->records.empty()) {
        received_at = Clock::now();
        received += std::ssize(response->records);
      }
      if (std::exchange(request.after_revision, response->revision) != response->revision) continue;
      static_cast<void>(hub->call(SyncRequest{.node = request.node, .report = report}));
    }
  }

  std::unique_ptr<GrpcApi> hub;
  std::atomic<Count> received = 0;
  std::atomic<Clock::time_point> received_at;
};

void simulate(int count) {
  const Postgres database;
  const Credentials credentials;
  const std::array<Hub, 2> hubs{Hub(database, credentials), Hub(database, credentials)};
  const auto both = [&](auto measure) {
    return measure(hubs[0].process->pid()) + measure(hubs[1].process->pid());
  };
  const double idle_mib = both(resident_mib);
  std::vector<SimulatedNode> nodes(count);
  std::vector<std::jthread> threads;
  std::atomic<int> joined = 0;
  Clock::time_point start = Clock::now();
  for (int i = 0; i < count; ++i) {
    nodes[i].hub = credentials.client(hubs[i % 2].address());
    threads.emplace_back([&, i] { nodes[i].live(i, joined); });
  }
  while (joined < count && seconds_since(start) < 300)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::printf("%d nodes joined at once in %.1f s\n", joined.load(), seconds_since(start));
  std::this_thread::sleep_for(std::chrono::seconds(2));

  const auto operator_api = credentials.client(hubs[0].address());
  for (int round = 1; round <= 5; ++round) {
    const double cpu = both(cpu_seconds);
    start = Clock::now();
    must(operator_api->call(PutRequest{{ban(round)}}));
    eventually([&] {
      return std::all_of(nodes.begin(), nodes.end(),
                         [&](auto& node) { return node.received == round; });
    });
    std::vector<double> delays;
    for (const SimulatedNode& node : nodes) {
      delays.push_back(node.received == round
                           ? std::chrono::duration<double>(node.received_at.load() - start).count()
                           : 999);
    }
    std::sort(delays.begin(), delays.end());
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::printf(
        "a choice reached 50%% in %.2f s, 99%% in %.2f s, all in %.2f s, for %.2f ms of hub CPU a "
        "node\n",
        delays[count / 2], delays[count * 99 / 100], delays.back(),
        (both(cpu_seconds) - cpu) * 1000 / count);
  }
  const double cpu = both(cpu_seconds);
  std::this_thread::sleep_for(std::chrono::seconds(30));
  const Count bytes = must(
      must(must(postgres_database(database.settings())).connect(false))
          ->number("SELECT pg_total_relation_size('records') + pg_total_relation_size('nodes')"));
  std::printf(
      "each node costs %.0f KiB of hub memory, %.1f us of hub CPU a second when idle, and %.1f KiB "
      "in PostgreSQL\n",
      (both(resident_mib) - idle_mib) * 1024 / count, (both(cpu_seconds) - cpu) * 1e6 / 30 / count,
      bytes / 1024.0 / count);
  Home home;
  home.environment.insert({{"GPUPROBE_ADDRESS", hubs[0].address()},
                           {"GPUPROBE_TOKEN_FILE", credentials.path("read")},
                           {"GPUPROBE_CA_FILE", credentials.path("certificate")}});
  start = Clock::now();
  const Outcome checked = home.gpuprobe({"check", build_path("test-kernels/h100.cubin"), "regs_b",
                                         "--block", "1024", "--gpu", "stored"});
  std::printf("check --gpu stored: status %d in %.2f s\n%s", checked.status, seconds_since(start),
              checked.err.c_str());
  start = Clock::now();
  const Outcome fitted =
      home.gpuprobe({"fit", source_path("examples/hvm.toml"), "--gpu", "stored"});
  std::printf("fit --gpu stored: status %d in %.2f s\n", fitted.status, seconds_since(start));
  for (SimulatedNode& node : nodes) node.hub->cancel();
}

}  // namespace
}  // namespace gpuprobe::testing

int main(int argc, char** argv) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  gpuprobe::testing::simulate(argc > 1 ? std::stoi(argv[1]) : 2000);
}
