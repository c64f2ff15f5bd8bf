#include "server/sync/syncer.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "server/log.hpp"
#include "service/admit.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

using std::chrono::milliseconds;

// Each wait is also a heartbeat.
constexpr milliseconds kWait{25'000};
constexpr milliseconds kFirstPause{200};
constexpr milliseconds kLongestPause{10'000};
constexpr Count kBatch = 500;

}  // namespace

Syncer::Syncer(Store& store, LocalGpus& local, const std::vector<std::string>& hubs,
               Endpoint endpoint)
    : store_(store), replica_(*store.replica()), local_(local) {
  endpoint.deadline = kWait + std::chrono::seconds(10);
  endpoint.settings = "--sync-to and --sync-ca";
  for (const std::string& address : hubs) {
    endpoint.address = address;
    hubs_.emplace_back(endpoint);
  }
  sender_ = std::thread([this] { repeat("send to", &Syncer::send); });
  receiver_ = std::thread([this] { repeat("receive from", &Syncer::receive); });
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

void Syncer::repeat(const char* what, Result<> (Syncer::*step)()) {
  std::minstd_rand jitter(std::random_device{}());
  milliseconds pause{0};
  for (std::unique_lock lock(mutex_); !stopping_;) {
    lock.unlock();
    const Result<> result = (this->*step)();
    lock.lock();
    if (stopping_) return;
    if (result && pause.count() > 0) log_info("can ", what, " the hub again");
    if (!result && pause.count() == 0)
      log_warning("cannot ", what, " the hub, and will keep trying: ", result.error().message);
    pause = result ? milliseconds(0) : std::clamp(2 * pause, kFirstPause, kLongestPause);
    // The nodes that lost a hub together must not come back together.
    stopped_.wait_for(lock, pause / 2 + pause * (jitter() % 100) / 200,
                      [this] { return stopping_; });
  }
}

Result<SyncResponse> Syncer::ask(SyncRequest request) {
  request.node = node_name();
  request.version = kVersion;
  std::size_t turn = turn_;
  Result<SyncResponse> response = hubs_[turn % hubs_.size()].call(request);
  if (!response) turn_.compare_exchange_strong(turn, turn + 1);
  return response;
}

// Starts again from nothing with a new hub database, a restored one, or other GPUs; and after an
// upgrade, for the records that the older version passed over.
Result<> Syncer::pair(const std::vector<std::string>& gpus) {
  const SyncResponse hub = GPUPROBE_TRY(ask({}));
  const Count pairing = std::stoll(
      hash_of(cat(hub.identity, ' ', kVersion, ' ', join(gpus, "\n"))).substr(0, 15), nullptr, 16);
  const std::lock_guard lock(place_mutex_);
  const SyncPlace place = GPUPROBE_TRY(replica_.place());
  if (place.pairing != pairing || place.received > hub.newest)
    GPUPROBE_TRY(replica_.merge({}, SyncPlace{pairing}));
  return {};
}

Result<> Syncer::advance(const SyncPlace& from, Count SyncPlace::*cursor, Count to,
                         std::span<const Record> records) {
  const std::lock_guard lock(place_mutex_);
  SyncPlace place = GPUPROBE_TRY(replica_.place());
  // The other thread may have started again meanwhile.
  if (place.pairing != from.pairing || place.*cursor < from.*cursor) return {};
  place.*cursor = std::max(place.*cursor, to);
  GPUPROBE_TRY(replica_.merge(records, place));
  return {};
}

Result<> Syncer::send() {
  const Count newest = GPUPROBE_TRY(store_.wait_for_change(
      GPUPROBE_TRY(replica_.place()).sent, Deadline::clock::now() + std::chrono::seconds(1)));
  std::unique_lock lock(place_mutex_);
  const SyncPlace place = GPUPROBE_TRY(replica_.place());
  lock.unlock();
  if (newest <= place.sent) return {};
  auto [records, sent] = GPUPROBE_TRY(store_.changes(
      {.kinds = {RecordKind::kDevice, RecordKind::kSpec, RecordKind::kChoice}, .limit = kBatch},
      place.sent, newest));
  for (Record& record : records) {
    // They are four fifths of a profile, and no rule reads those of a probed GPU.
    if (record.device && record.device->source == Source::kProbed)
      record.device->attributes.clear();
  }
  if (!records.empty()) GPUPROBE_TRY(deliver(records));
  return advance(place, &SyncPlace::sent, sent, {});
}

// A hub takes all or nothing, and one record that it never will must not hold up the queue.
Result<> Syncer::deliver(std::span<const Record> records) {
  const Result<SyncResponse> taken = ask({.records = {records.begin(), records.end()}});
  if (taken) return {};
  const Error& error = taken.error();
  if (error.kind != ErrorKind::kInvalid && error.kind != ErrorKind::kTooLarge) return error;
  if (records.size() > 1) {
    GPUPROBE_TRY(deliver(records.first(records.size() / 2)));
    return deliver(records.subspan(records.size() / 2));
  }
  // Otherwise the fault is the request's, and would lose every record.
  if (!error.message.starts_with(quoted(records[0].key))) return error;
  log_warning("the hub refused a record, which stays on this node: ", error.message);
  return {};
}

Result<> Syncer::receive() {
  std::set<std::string> names;
  const auto probed = local_.latest();
  for (const Gpu& gpu : probed->gpus) {
    names.insert(gpu->name);
    if (gpu->compute_capability) names.insert(to_text(*gpu->compute_capability));
  }
  const std::vector<std::string> gpus(names.begin(), names.end());
  if (std::exchange(paired_for_, std::nullopt) != gpus) GPUPROBE_TRY(pair(gpus));
  const SyncPlace place = GPUPROBE_TRY(replica_.place());
  SyncResponse response =
      GPUPROBE_TRY(ask({.after_revision = place.received, .gpus = gpus, .wait_ms = kWait.count()}));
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
