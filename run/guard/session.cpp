#include "run/guard/session.hpp"

#include <cerrno>

#include "core/base/try.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/launches.hpp"
#include "run/guard/shield.hpp"

namespace gpuprobe {
namespace {

std::atomic<GuardSession*> latest;

struct Thread {
  // The guard's own CUDA calls come back as callbacks.
  bool inside = false;

  CallState* state = nullptr;
};
// Plain, so that it can still be used while the thread's and the process's destructors run.
constinit thread_local Thread this_thread;

CallState& state_of(Thread& thread) {
  if (thread.state != nullptr) return *thread.state;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void*) { delete std::exchange(this_thread.state, nullptr); });
    return made;
  }();
  pthread_setspecific(key, &thread);
  return *(thread.state = new CallState);
}

void make_way_for_profiler() {
  GuardSession::current()->stop(
      "the program started a profiler, and the guard made way: CUPTI serves one tool at a time");
}

}  // namespace

GuardSession::GuardSession(GuardSettings settings, const std::string& folder)
    : events_(folder), guard_{std::move(settings), Journal(events_.counters())} {}

GuardSession* GuardSession::current() { return latest; }

Result<> GuardSession::start() {
  latest = this;
  Repeats::forget_all();
  Result<cupti::Listener> listener = cupti::Listener::subscribe(on_call, make_way_for_profiler);
  if (!listener) return listener.error();
  static std::once_flag once;
  std::call_once(once, install_shield);
  listener_ = *listener;
  subscribed_ = true;
  listener_->enable([&](cupti::Domain domain, std::uint32_t id, std::string_view name) {
    const std::optional<Hooks> hooks = hooks_for(name, guard_.settings);
    if (hooks) hooks_[domain - 1][id] = *hooks;

    return hooks.has_value();
  });
  events_.send({});
  active_ = true;
  return {};
}

void GuardSession::stop(const std::string& why) {
  if (active_.exchange(false) && !why.empty()) events_.send({.unguarded = why});
  // CUPTI may hold a lock of its own during a callback.
  if (!this_thread.inside && subscribed_.exchange(false)) listener_->unsubscribe();
}

void GuardSession::on_call(void*, cupti::Domain domain, std::uint32_t id,
                           const cupti::Call* call) try {
  Thread& thread = this_thread;
  GuardSession& session = *latest.load(std::memory_order_acquire);
  if (thread.inside || !session.active_.load(std::memory_order_acquire)) return;
  CallState& state = state_of(thread);
  const Hooks& hooks = session.hooks_[domain - 1][id];
  if (call->site == cupti::kEnter) {
    if (domain == cupti::kRuntime) state.runtime_function = call->function;
    if (domain == cupti::kRuntime || state.runtime_function == nullptr) {
      state.launch_seen = state.failure_reported = false;
    }
    if (hooks.read_launch != nullptr) session.enter_launch(hooks, *call, state);
    return;
  }
  const bool nothing_to_do = hooks.after == nullptr || (hooks.is_launch && state.settled());
  if (!call->succeeded() || !nothing_to_do) session.leave(hooks, domain, *call, state);
  if (domain == cupti::kRuntime) state.runtime_function = nullptr;
} catch (const std::exception&) {
  // Only a lack of memory gets here, and then nothing can be reported.
  latest.load()->active_ = false;
}

void GuardSession::enter_launch(const Hooks& hooks, const cupti::Call& call, CallState& state) {
  state.launch_seen = true;
  state.kernel = nullptr;
  state.verdict.reset();
  std::optional<LaunchCall> launch = hooks.read_launch(call);
  if (launch && launch->trial) {
    launch.reset();
    state.failure_reported = true;
  }
  state.repeated = launch ? state.repeats.count(*launch, call.context_id) : nullptr;
  if (launch && state.repeated == nullptr) {
    exclusively(call, [&] { before_launch(guard_, call, state, *launch); });
  }
}

void GuardSession::leave(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call,
                         CallState& state) {
  exclusively(call, [&] {
    // A repeat that fails gets the full treatment after all.
    if (hooks.read_launch != nullptr && state.repeated != nullptr) {
      add_to(*state.repeated, -1);
      before_launch(guard_, call, state, *hooks.read_launch(call));
    }
    if (hooks.after != nullptr) hooks.after(guard_, call, state);
    if (!call.succeeded()) after_failure(guard_, domain, call, state);
  });
}

void GuardSession::exclusively(const cupti::Call& call, const std::function<void()>& work) {
  this_thread.inside = true;
  const std::unique_ptr<Thread, void (*)(Thread*)> outside(
      &this_thread, [](Thread* thread) { thread->inside = false; });
  const int program_errno = errno;
  // The holder may be waiting for the loader's lock, and this thread may have that.
  std::unique_lock lock(mutex_, std::try_to_lock);
  // ThreadSanitizer sees a timed lock only on this clock.
  if (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::seconds(30)))
    return stop("the guard was stuck");
  if (!active_) return;
  if (const char* fault = run_shielded(work)) {
    stop(cat("the guard met ", fault, " in ", call.function, ", and turned itself off"));
    return;
  }
  if (guard_.journal.has_news()) {
    std::vector<GuardEvent> news = guard_.journal.take_news();
    // A kernel must arrive before another thread's launch of it, but reports may call the program.
    for (GuardEvent& event : news) {
      if (!event.report) events_.send(std::move(event));
    }
    lock.unlock();
    for (GuardEvent& event : news) {
      if (event.report) events_.send(std::move(event));
    }
  }
  errno = program_errno;
}

}  // namespace gpuprobe
