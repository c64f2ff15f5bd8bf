#include "server/probe/prober.hpp"

#include <sys/eventfd.h>

#include "core/base/try.hpp"
#include "server/log.hpp"
#include "server/probe/child.hpp"
#include "server/probe/history.hpp"
#include "server/probe/labels.hpp"

namespace gpuprobe {

Prober::Prober(std::shared_ptr<Store> store, Plan plan)
    : store_(std::move(store)),
      plan_(std::move(plan)),
      interrupt_(eventfd(0, EFD_CLOEXEC)),
      thread_([this] { loop(); }) {}

std::shared_ptr<const ProbeOutcome> Prober::latest() {
  constexpr std::chrono::seconds kPatience{5};
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, probed_at_ + kPatience, [this] { return settled_ || stopping_; });
  return outcome_ ? outcome_
                  : ProbeOutcome::of(unavailable("the NVIDIA driver has not answered yet"));
}

void Prober::refresh_soon() {
  constexpr std::chrono::seconds kFresh{10};
  const std::lock_guard lock(mutex_);
  if (!settled_ || Clock::now() < probed_at_ + kFresh) return;
  probed_at_ = Clock::now();
  wanted_ = true;
  changed_.notify_all();
}

void Prober::probe_now() {
  const std::lock_guard lock(mutex_);
  wanted_ = true;
  changed_.notify_all();
}

void Prober::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }
  eventfd_write(interrupt_.get(), 1);
  if (thread_.joinable()) thread_.join();
}

void Prober::loop() {
  ProbeChild child;
  std::optional<std::string> last_error;
  bool renew = plan_.renew_at_start;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    wanted_ = false;
    lock.unlock();
    const auto outcome = ProbeOutcome::of(child.probe(plan_.timeout, interrupt_.get()));
    // A database that is locked must not hide the GPUs.
    lock.lock();
    if (!settled_) outcome_ = outcome;
    lock.unlock();
    const Result<> kept = record_history(*store_, outcome->gpus, renew);
    if (!kept) log_warning("cannot store the GPUs: ", kept.error().message);
    if (kept && !outcome->gpus.empty()) renew = false;
    if (plan_.labels_file) {
      // The labels last through the next probe, and through a restart of the daemon.
      const auto lifetime = plan_.interval + plan_.timeout + std::chrono::minutes(10);
      const Result<> written = write_labels(*plan_.labels_file, outcome->gpus, lifetime);
      if (!written) log_warning("cannot write the labels: ", written.error().message);
    }
    lock.lock();
    if (outcome->error && outcome->error != last_error && !stopping_) {
      log_warning("no GPU to probe: ", *outcome->error);
    }
    last_error = outcome->error;
    outcome_ = outcome;
    settled_ = true;
    probed_at_ = Clock::now();
    changed_.notify_all();
    changed_.wait_for(lock, plan_.interval, [this] { return wanted_ || stopping_; });
  }
}

}  // namespace gpuprobe
