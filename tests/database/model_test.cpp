// Random sequences of what people do to a database, and what must hold after each step.
#include <gmock/gmock.h>

#include <gpuprobe/types/database.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <random>

#include "client/connect.hpp"
#include "core/kernel/build.hpp"
#include "io/file.hpp"
#include "io/record_text.hpp"
#include "io/records_file.hpp"
#include "service/service.hpp"
#include "service/store/keys.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/fleet/servers.hpp"

namespace gpuprobe::testing {
namespace {

const std::array<std::string, 2> kModelGpus{"NVIDIA H100 80GB HBM3", "NVIDIA A10"};

// The specs and choices of a store, by key.
using Snapshot = std::map<std::string, Record>;

Snapshot snapshot_of(Api& store) {
  Snapshot found;
  for (Record& record : must(store.call(ListRequest{})).records) {
    if (record.spec || record.choice) found[record.key] = record;
  }
  return found;
}

bool has_version(const Snapshot& snapshot, const Record& version) {
  const auto found = snapshot.find(version.key);
  return found != snapshot.end() && body_json(found->second) == body_json(version);
}

std::shared_ptr<Api> new_store(const std::string& path) {
  auto service = std::make_shared<Service>(
      "test", std::make_shared<SqlStore>(sqlite_database(path)), probe_in_process());
  return std::make_shared<LocalApi>(service, Caller{Role::kAdministrator});
}

class Model {
 public:
  explicit Model(unsigned seed) : random_(seed) {}

  Count below(Count limit) { return static_cast<Count>(random_() % limit); }

  // Does one thing, and returns what it says that it changed. A refusal must change nothing.
  std::optional<Change> step(Api& store) {
    gpu_ = kModelGpus[below(2)];
    for_kernel_ = below(2) == 0;
    switch (below(11)) {
      case 0:
        return change_of(store.call(PutRequest{{{.spec = spec()}}}));
      case 1:
      case 2:
        return change_of(store.call(choose<PinRequest>()));
      case 3:
      case 4:
        return change_of(store.call(choose<BanRequest>()));
      case 5:
        return change_of(store.call(tuned()));
      case 6:
        version_ = below(3);
        return change_of(store.call(built()));
      case 7:
        return change_of(store.call(removal()));
      case 8:
        exports_.push_back(must(store.call(ExportRequest{
                                    .only = below(2) == 0 && snapshot_of(store).contains("spec/s")
                                                ? std::vector<std::string>{"s"}
                                                : std::vector<std::string>{}}))
                               .text);
        return std::nullopt;
      case 9:
        if (exports_.empty()) return std::nullopt;
        return must(store.call(ImportRequest{{{"old", exports_[below(std::ssize(exports_))]}},
                                             below(4) == 0}))
            .change;
      default:
        return change_of(store.call(UndoRequest{}));
    }
  }

  // `stored` is what the store held while it answered.
  void expect_no_ban_served(Api& store, const Snapshot& stored, Count revision) const {
    for (const std::string& gpu : kModelGpus) {
      const Result<FitResponse> fitted =
          store.call(FitRequest{.gpus = {{.name = gpu}}, .name = "s"});
      const SuggestResult suggested =
          must(store.call(SuggestRequest{.gpus = {{.name = gpu}},
                                         .kernels = {kernel()},
                                         .problem = {.elements = {1 << 20}}}))
              .results.at(0);
      // A node may have received a change meanwhile.
      if (must(store.call(StatusRequest{})).revision != revision) return;
      for (const auto& [key, record] : stored) {
        if (!record.choice || record.choice->kind != ChoiceKind::kBad || record.choice->gpu != gpu)
          continue;
        if (record.choice->spec.empty()) {
          EXPECT_NE(suggested.block, Dim3{record.choice->values.at("block")});
        } else if (fitted) {
          EXPECT_NE(fitted->results.at(0).values, record.choice->values);
        }
      }
    }
  }

 private:
  template <class Response>
  static std::optional<Change> change_of(const Result<Response>& response) {
    if (response) return response->change;
    EXPECT_THAT(response.error().kind,
                ::testing::AnyOf(ErrorKind::kInvalid, ErrorKind::kNotFound, ErrorKind::kDenied))
        << response.error().message;
    return std::nullopt;
  }

  // Its range and cost vary, so that stored values stop applying and apply again.
  Spec spec() {
    return {.name = "s",
            .parameters = {{.name = "L", .min = 1, .max = 2 + below(3)}},
            .launch = {.block = {"32"}, .dynamic_shared = cat("L * ", 16384 << below(3))}};
  }
  // Each version allows half the threads of the one before.
  Kernel kernel() const {
    return {.name = "k",
            .arch = "compute_80",
            .registers = 32,
            .static_shared = 0,
            .stack = 0,
            .id = cat("version ", version_),
            .image = ImageKind::kPtx,
            .launch_bounds = 1024 >> version_};
  }
  Values some_values() {
    return for_kernel_ ? Values{{"block", 128 << below(4)}} : Values{{"L", 1 + below(4)}};
  }

  template <class Request>
  Request choose() {
    Request request{.spec = for_kernel_ ? "" : "s",
                    .gpus = {{.name = gpu_}},
                    .values = some_values(),
                    .note = cat(below(2))};
    if (for_kernel_) request.kernels = {kernel()};
    return request;
  }
  PutRequest tuned() {
    PutRequest request;
    for (int trial = 0; trial < 3; ++trial) {
      const bool failed = below(4) == 0;
      Choice choice{.gpu = gpu_,
                    .values = some_values(),
                    .kind = failed ? ChoiceKind::kBad : ChoiceKind::kMeasured,
                    .kernel_name = "k",
                    .how = How::kTuned};
      if (!failed) choice.time_ms = static_cast<double>(1 + below(9));
      (for_kernel_ ? choice.kernel : choice.spec) = for_kernel_ ? kernel().id : "s";
      request.records.push_back({.choice = choice});
    }
    return request;
  }
  PutRequest built() const {
    const Kernel image = kernel();
    return {{{.kernel = image}, {.binary = build_of("app", {&image, 1})}}};
  }
  RemoveValuesRequest removal() {
    RemoveValuesRequest request{.name = for_kernel_ ? "k" : "s"};
    if (below(4) != 0) request.kinds = {static_cast<ChoiceKind>(below(3))};
    return request;
  }

  std::mt19937 random_;
  Count version_ = 0;
  std::string gpu_;
  bool for_kernel_ = false;
  std::vector<std::string> exports_;
};

bool names(const Change& change, const Record& version) {
  return std::ranges::any_of(change.records, [&](const ChangedRecord& named) {
    return named.key == version.key && named.before.starts_with(describe(version));
  });
}

void expect_export_restores(Api& store) {
  const Scratch folder;
  const std::string exported = must(store.call(ExportRequest{})).text;
  const std::shared_ptr<Api> restored = new_store(folder.path("db"));
  must(restored->call(ImportRequest{{{"export", exported}}}));
  std::multiset<std::string> before;
  std::multiset<std::string> after;
  for (const Record& record : must(read_records(exported)))
    before.insert(write_records({&record, 1}));
  for (const Record& record : must(restored->call(ListRequest{})).records)
    after.insert(write_records({&record, 1}));
  // Whoever imports a record that has no author, such as a probed GPU, becomes its author.
  std::erase_if(before,
                [](const std::string& line) { return line.find("{\"device\"") != line.npos; });
  std::erase_if(after,
                [](const std::string& line) { return line.find("{\"device\"") != line.npos; });
  EXPECT_EQ(before, after);
}

// GPUPROBE_MODEL_SEEDS=100 makes a longer run.
unsigned seeds(unsigned usual) {
  const std::optional<std::string> asked = environment("GPUPROBE_MODEL_SEEDS");
  return asked ? std::stoul(*asked) : usual;
}

TEST(RandomUse, OfOneStore) {
  for (unsigned seed = 1; seed <= seeds(3); ++seed) {
    const Scratch folder;
    const std::shared_ptr<Api> store = new_store(folder.path("db"));
    Model model(seed);
    Snapshot before;
    for (int step = 0; step < 100 && !HasFailure(); ++step) {
      SCOPED_TRACE(cat("seed ", seed, ", step ", step));
      const std::optional<Change> change = model.step(*store);
      Snapshot after = snapshot_of(*store);
      for (const auto& [key, version] : before)
        EXPECT_TRUE(has_version(after, version) || (change && names(*change, version)))
            << describe(version);
      model.expect_no_ban_served(*store, after, must(store->call(StatusRequest{})).revision);
      if (step % 10 == 9) expect_export_restores(*store);
      before = std::move(after);
    }
  }
}

// A node has all that the hub has for its own GPU, and nothing that the hub lacks.
bool agrees_with_hub(const Snapshot& node, const Snapshot& hub, const std::string& gpu) {
  return std::ranges::all_of(node,
                             [&](const auto& entry) { return has_version(hub, entry.second); }) &&
         std::ranges::all_of(hub, [&](const auto& entry) {
           return (entry.second.choice && entry.second.choice->gpu != gpu) ||
                  has_version(node, entry.second);
         });
}

void use_a_fleet_at_random(unsigned seed) {
  const Postgres database;
  const Credentials credentials;
  const Hub hub(database, credentials);
  std::vector<std::shared_ptr<Api>> stores{credentials.client(hub.address())};
  std::array<Home, 2> homes;
  std::vector<std::unique_ptr<Process>> daemons;
  homes[0].write("driver.txt", "");
  homes[1].write("driver.txt",
                 "serial 1\nname NVIDIA A10\ncudaDevAttrComputeCapabilityMajor "
                 "8\ncudaDevAttrComputeCapabilityMinor 6\n");
  for (Home& home : homes) {
    home.environment["GPUPROBE_NODE"] = cat("node", daemons.size());
    daemons.push_back(home.start_daemon({"--sync-to", hub.address(), "--sync-token-file",
                                         credentials.path("write"), "--sync-ca",
                                         credentials.path("certificate")}));
    stores.push_back(connect({.address = home.address()}));
  }
  Model model(seed);
  std::map<std::string, Record> ever_stored;
  for (int step = 0; step < 120; ++step) {
    SCOPED_TRACE(cat("seed ", seed, ", step ", step));
    // For a while the hub is away, so that the nodes make edits that conflict.
    const bool hub_is_away = step >= 40 && step < 70;
    hub.process->signal(hub_is_away ? SIGSTOP : SIGCONT);
    Api& store = *stores[hub_is_away ? 1 + model.below(2) : model.below(3)];
    model.step(store);
    const Count revision = must(store.call(StatusRequest{})).revision;
    const Snapshot stored = snapshot_of(store);
    model.expect_no_ban_served(store, stored, revision);
    for (const auto& [key, version] : stored) ever_stored[key + body_json(version)] = version;
  }
  Snapshot at_hub;
  ASSERT_TRUE(eventually([&] {
    at_hub = snapshot_of(*stores[0]);
    return agrees_with_hub(snapshot_of(*stores[1]), at_hub, kModelGpus[0]) &&
           agrees_with_hub(snapshot_of(*stores[2]), at_hub, kModelGpus[1]);
  })) << "seed "
      << seed;
  std::vector<Change> history;
  for (const std::shared_ptr<Api>& store : stores) {
    for (Change& change : must(store->call(HistoryRequest{.page_size = 1000})).changes)
      history.push_back(std::move(change));
    expect_export_restores(*store);
  }
  for (const auto& [identity, record] : ever_stored) {
    const Record& version = record;
    EXPECT_TRUE(
        has_version(at_hub, version) ||
        std::ranges::any_of(history, [&](const Change& change) { return names(change, version); }))
        << "seed " << seed << ": " << describe(version);
  }
}

TEST(RandomUse, OfAHubWithTwoNodes) {
  for (unsigned seed = 1; seed <= seeds(1) && !HasFailure(); ++seed) use_a_fleet_at_random(seed);
}

}  // namespace
}  // namespace gpuprobe::testing
