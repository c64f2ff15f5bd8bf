#include "server/sync/syncer.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "server/log.hpp"
#include "service/admit.hpp"
#include "service/choice_gpus.hpp"
#include "service/fleet_records.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

using std::chrono::milliseconds;

// Each wait is also a heartbeat.
constexpr milliseconds kWait{25'000};
constexpr milliseconds kFirstPause{200};
constexpr milliseconds kLongestPause{10'000};
constexpr Count kBatch = 500;
constexpr const char* kReceiving = "receive from";

}  // namespace

Syncer::Syncer(Store& store, std::string host, LocalGpus& local,
               const std::vector<std::string>& hubs, Endpoint endpoint)
    : store_(store),
      replica_(*store.replica()),
      host_(std::move(host)),
      local_(local),
      reporter_(store, local) {
  endpoint.deadline = kWait + std::chrono::seconds(10);
  endpoint.settings = "--sync-to and --sync-ca";
  for (const std::string& address : hubs) {
    endpoint.address = address;
    hubs_.emplace_back(endpoint);
  }
  sender_ = std::thread([this] { repeat("send to", &Syncer::send); });
  receiver_ = std::thread([this] { repeat(kReceiving, &Syncer::receive); });
}

Syncer::~Syncer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    stopped_.notify_all();
  }
  for (GrpcApi& hub : hubs_) hub.cancel();
  sender_.join();
  receiver_.join();
}

Result<SyncStatus> Syncer::status() {
  Query waiting{.kinds = {RecordKind::kSpec, RecordKind::kChoice},
                .after_revision = GPUPROBE_TRY(replica_.place(host_)).sent,
                .with_deleted = true};
  SyncStatus status{.unsent = GPUPROBE_TRY(store_.count(waiting))};
  waiting.kinds = {RecordKind::kDevice};
  GPUPROBE_TRY(store_.scan(waiting, [&, node = node_name()](Record&& record) {
    if (!stays_on_node(record, node)) ++status.unsent;
  }));
  const std::lock_guard lock(mutex_);
  status.last_answer = last_answer_;
  if (!errors_.empty()) status.error = errors_.begin()->second;
  return status;
}

void Syncer::repeat(const char* what, Result<> (Syncer::*step)()) {
  std::minstd_rand jitter(std::random_device{}());
  milliseconds pause{0};
  for (std::unique_lock lock(mutex_); !stopping_;) {
    lock.unlock();
    const Result<> result = (this->*step)();
    lock.lock();
    if (stopping_) return;
    errors_.erase(what);
    if (!result) errors_[what] = cat("cannot ", what, " the hub: ", result.error().message);
    if (result && pause.count() > 0) log_info("can ", what, " the hub again");
    if (!result && pause.count() == 0)
      log_warning("cannot ", what, " the hub, and will keep trying: ", result.error().message);
    pause = result ? milliseconds(0) : std::clamp(2 * pause, kFirstPause, kLongestPause);
    // The pause is random, so that nodes which lost a hub together do not all return at once.
    stopped_.wait_for(lock, pause / 2 + pause * (jitter() % 100) / 200,
                      [this] { return stopping_; });
  }
}

Result<SyncResponse> Syncer::ask(std::size_t turn, SyncRequest request) {
  request.node = node_name();
  request.version = kVersion;
  request.report = GPUPROBE_TRY(reporter_.report());
  Result<SyncResponse> response = hubs_[turn % hubs_.size()].call(request);
  if (!response) turn_.compare_exchange_strong(turn, turn + 1);
  const std::lock_guard lock(mutex_);
  if (response) last_answer_ = stamp_now("").time;
  return response;
}

// Both cursors go back to zero when the hub's database is new or restored, or the GPUs have
// changed. So they do after an upgrade, to fetch the records that the older version passed over.
Result<> Syncer::pair(const std::vector<std::string>& gpus) {
  const SyncResponse hub = GPUPROBE_TRY(ask(turn_, {}));
  const Count pairing = std::stoll(
      hash_of(cat(hub.identity, ' ', kVersion, ' ', join(gpus, "\n"))).substr(0, 15), nullptr, 16);
  const std::lock_guard lock(place_mutex_);
  const SyncPlace place = GPUPROBE_TRY(replica_.place(host_));
  if (place.pairing != pairing || place.received > hub.newest)
    GPUPROBE_TRY(replica_.merge({}, SyncPlace{.pairing = pairing, .host = host_}));
  return {};
}

Result<> Syncer::advance(const SyncPlace& from, Count SyncPlace::*cursor, Count to,
                         std::span<const Record> records) {
  const std::lock_guard lock(place_mutex_);
  SyncPlace place = GPUPROBE_TRY(replica_.place(host_));
  // The other thread may have started again meanwhile.
  if (place.pairing != from.pairing || place.*cursor < from.*cursor) return {};
  place.*cursor = std::max(place.*cursor, to);
  GPUPROBE_TRY(replica_.merge(records, place));
  return {};
}

// The receiver's next call would also tell the hub, but only after its wait.
Result<> Syncer::report_changed_health() {
  const auto probed = local_.latest();
  if (reported_ && reported_->error == probed->error &&
      reported_->gpus.size() == probed->gpus.size()) {
    return {};
  }
  GPUPROBE_TRY(ask(turn_, {}));
  reported_ = probed;
  return {};
}

Result<> Syncer::send() {
  GPUPROBE_TRY(report_changed_health());
  const Count newest = GPUPROBE_TRY(store_.wait_for_change(
      GPUPROBE_TRY(replica_.place(host_)).sent, Deadline::clock::now() + std::chrono::seconds(1)));
  std::unique_lock lock(place_mutex_);
  const SyncPlace place = GPUPROBE_TRY(replica_.place(host_));
  lock.unlock();
  if (newest <= place.sent) return {};
  auto [records, sent] = GPUPROBE_TRY(store_.changes(
      {.kinds = {RecordKind::kDevice, RecordKind::kSpec, RecordKind::kChoice}, .limit = kBatch},
      place.sent, newest));
  lock.lock();
  for (const Record& record : records) {
    if (record.choice) gpus_of_choices_.insert(gpu_key(record.choice->gpu));
  }
  lock.unlock();
  const std::string node = node_name();
  std::erase_if(records, [&](const Record& record) { return stays_on_node(record, node); });
  for (Record& record : records) {
    // The attributes are four fifths of a profile, and no rule reads those of a probed GPU.
    if (record.device) record.device->attributes.clear();
  }
  if (!records.empty()) GPUPROBE_TRY(deliver(turn_, records));
  return advance(place, &SyncPlace::sent, sent, {});
}

// A hub takes all of a batch or none. A refused batch is halved until the record at fault is found,
// so that it does not hold up the others for ever.
Result<> Syncer::deliver(std::size_t turn, std::span<const Record> records) {
  const Result<SyncResponse> taken = ask(turn, {.records = {records.begin(), records.end()}});
  if (taken) return {};
  const Error& error = taken.error();
  if (error.kind != ErrorKind::kInvalid && error.kind != ErrorKind::kTooLarge) return error;
  if (records.size() > 1) {
    GPUPROBE_TRY(deliver(turn, records.first(records.size() / 2)));
    return deliver(turn, records.subspan(records.size() / 2));
  }
  // The record is at fault only if this hub accepts the same request without it.
  GPUPROBE_TRY(ask(turn, {}));
  log_warning("the hub refused ", records[0].key, ", which stays on this node: ", error.message);
  return {};
}

// A node that stores a choice for another machine's GPU must also hear of changes to that choice.
Result<std::vector<std::string>> Syncer::wanted_gpus() {
  const auto probed = local_.latest();
  const std::lock_guard lock(place_mutex_);
  if (!has_read_gpus_) {
    for (const std::string& gpu : GPUPROBE_TRY(replica_.gpus_of_choices()))
      gpus_of_choices_.insert(gpu_key(gpu));
    has_read_gpus_ = true;
  }
  std::set<std::string> keys = gpus_of_choices_;
  for (const Gpu& gpu : probed->gpus) {
    keys.insert(gpu_key(gpu->name));
    if (gpu->compute_capability) keys.insert(to_text(*gpu->compute_capability));
  }
  return std::vector(keys.begin(), keys.end());
}

Result<> Syncer::receive() {
  const std::vector<std::string> gpus = GPUPROBE_TRY(wanted_gpus());
  if (std::exchange(paired_for_, std::nullopt) != gpus) {
    GPUPROBE_TRY(pair(gpus));
    // Otherwise an earlier failure would be shown until the long wait is over.
    const std::lock_guard lock(mutex_);
    errors_.erase(kReceiving);
  }
  const SyncPlace place = GPUPROBE_TRY(replica_.place(host_));
  SyncResponse response = GPUPROBE_TRY(
      ask(turn_, {.after_revision = place.received, .gpus = gpus, .wait_ms = kWait.count()}));
  // A wait that brought nothing may have been on a database that was replaced under the hub.
  if (response.revision == place.received) return {};
  std::vector<Record> usable;
  for (Record& record : response.records) {
    if (const Result<> admitted = admit_merged({&record, 1})) {
      usable.push_back(std::move(record));
    } else {
      log_warning("passed over a record of the hub, which may run a newer gpuprobe: ",
                  admitted.error().message);
    }
  }
  GPUPROBE_TRY(advance(place, &SyncPlace::received, response.revision, usable));
  paired_for_ = gpus;
  return {};
}

}  // namespace gpuprobe
