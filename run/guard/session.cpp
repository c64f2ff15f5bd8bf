#include "run/guard/session.hpp"

#include <unistd.h>

#include <cerrno>

#include "core/base/try.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/launch_calls.hpp"
#include "run/guard/launches.hpp"
#include "run/guard/other_card.hpp"
#include "run/guard/shield.hpp"

namespace gpuprobe {
namespace {

std::atomic<GuardSession*> latest;

struct Thread {
  // The guard is running on this thread, so its CUDA calls are not the program's.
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

void stop_present_timing() { GuardSession::current()->stop_timing(); }

void set_up_process() {
  install_shield();
  // A forked child runs this too, and has no CUDA.
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() == process) stop_present_timing();
  });
}

}  // namespace

void ignore_calls_of_this_thread() { this_thread.inside = true; }

GuardSession::GuardSession(GuardSettings settings, const std::string& folder)
    : events_(folder), guard_{std::move(settings), Journal(events_.counters())} {}

GuardSession* GuardSession::current() { return latest; }

Result<> GuardSession::start(bool missed_calls) {
  latest = this;
  Repeats::forget_all();
  Result<cupti::Listener> listener =
      cupti::Listener::subscribe(on_call, {make_way_for_profiler, stop_present_timing});
  if (!listener) return listener.error();
  static std::once_flag once;
  std::call_once(once, set_up_process);
  listener_ = *listener;
  subscribed_ = true;
  if (missed_calls) guard_.asked.assume_all();
  guard_.timer.attach(listener_->kernel_records(), guard_.settings.time_kernels);
  listener_->enable([&](cupti::Domain domain, std::uint32_t id, std::string_view name) {
    const std::optional<Hooks> hooks = hooks_for(name, guard_.settings);
    if (hooks) hooks_[domain - 1][id] = *hooks;

    return hooks.has_value();
  });
  events_.send({});
  active_ = true;
  return {};
}

void GuardSession::stop_timing() {
  if (this_thread.inside) return;
  exclusively("CUPTI's activity records", [&] { guard_.timer.finish(guard_.journal); });
}

void GuardSession::stop(const std::string& why) {
  stop_timing();
  if (active_.exchange(false) && !why.empty()) events_.send({.unguarded = why});
  // CUPTI may hold a lock of its own during a callback.
  if (!this_thread.inside && subscribed_.exchange(false) && listener_) listener_->unsubscribe();
}

void GuardSession::on_call(void*, cupti::Domain domain, std::uint32_t id,
                           const cupti::Call* call) try {
  Thread& thread = this_thread;
  GuardSession& session = *latest.load(std::memory_order_acquire);
  if (thread.inside || !session.active_.load(std::memory_order_acquire)) return;
  CallState& state = state_of(thread);
  const Hooks& hooks = session.hooks_[domain - 1][id];
  if (call->site == cupti::kEnter) {
    if (hooks.read_query != nullptr) session.enter_query(hooks, domain, *call, state);
    if (hooks.starts_runtime) state.runtime_start.begin();
    if (domain == cupti::kRuntime) {
      state.runtime_function = call->function;
      state.runtime_start.end();
    }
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

void GuardSession::enter_query(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call,
                               CallState& state) {
  // The runtime's own calls to the driver are not the program's.
  if (domain == cupti::kDriver && state.runtime_function != nullptr) return;
  const DeviceQuery query = hooks.read_query(call);
  if (domain == cupti::kDriver && state.runtime_start.includes(query)) return;
  const unsigned new_topics = guard_.asked.note(query.topics);
  if ((new_topics & kArchitectureTopic) == 0 || !guard_.settings.as) return;
  // The program may now refuse to go on, and never reach a launch.
  exclusively(call.function, [&] {
    if (const Profile* real = guard_.real_device(query.fact ? query.fact->first : 0)) {
      report_undecided(guard_, *real, Adaptation::kAskedArchitecture);
    }
  });
}

void GuardSession::enter_launch(const Hooks& hooks, const cupti::Call& call, CallState& state) {
  state.launch_seen = true;
  state.kernel = nullptr;
  state.verdict.reset();
  std::optional<LaunchCall> launch = hooks.read_launch(call);
  state.after_trial = launch && launch->trial;
  if (state.after_trial) {
    launch.reset();
    state.failure_reported = true;
  }
  state.repeated = launch ? state.repeats.count(*launch, call.context_id) : nullptr;
  if (launch && state.repeated == nullptr) {
    exclusively(call.function, [&] {
      if (launch->changed_node != nullptr && guard_.has_node_attributes) {
        add_node_attributes(call.context, launch->changed_node, *launch);
      }
      before_launch(guard_, call, state, *launch);
    });
  }
}

void GuardSession::leave(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call,
                         CallState& state) {
  exclusively(call.function, [&] {
    // A repeat that fails gets the full treatment after all.
    if (hooks.read_launch != nullptr && state.repeated != nullptr) {
      add_to(*state.repeated, -1);
      before_launch(guard_, call, state, *hooks.read_launch(call));
    }
    if (hooks.after != nullptr) hooks.after(guard_, call, state);
    if (call.succeeded() || (hooks.read_query != nullptr && !is_missing_image(*call.result)))
      return;
    after_failure(guard_, domain, call, state);
  });
}

void GuardSession::exclusively(const char* function, const std::function<void()>& work) {
  this_thread.inside = true;
  const std::unique_ptr<Thread, void (*)(Thread*)> outside(
      &this_thread, [](Thread* thread) { thread->inside = false; });
  const int program_errno = errno;
  // The wait has a limit, because the holder may need the dynamic loader's lock while this thread
  // holds that.
  std::unique_lock lock(mutex_, std::try_to_lock);
  // ThreadSanitizer sees a timed lock only on this clock.
  if (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::seconds(30)))
    return stop("the guard was stuck");
  if (!active_) return;
  if (const char* fault = run_shielded(work)) {
    stop(cat("the guard met ", fault, " in ", function, ", and turned itself off"));
    return;
  }
  if (guard_.journal.has_news()) {
    std::vector<GuardEvent> news = guard_.journal.take_news();
    // Kernels are sent under the lock, so that they arrive before another thread's launch of them.
    // Reports are sent after it, because finding their place in the source calls the program.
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
