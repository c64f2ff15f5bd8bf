#include "run/guard/driver_thread.hpp"

#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <future>
#include <thread>

#include "cuda/driver.hpp"
#include "run/guard/session.hpp"

namespace gpuprobe {
namespace {

// Long enough for the driver to compile most PTX.
constexpr std::chrono::seconds kPatience{5};

class DriverThread {
 public:
  DriverThread() {
    // The program's signals are for its own threads.
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    std::thread([this] { serve(); }).detach();
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  }

  bool run(std::function<void()> work) {
    // A forked child has this object, but not its thread.
    if (getpid() != process_) return false;
    const std::lock_guard one_at_a_time(callers_);
    if (last_.valid() && !finishes_within(std::chrono::seconds(0))) return false;
    std::packaged_task<void()> task(std::move(work));
    last_ = task.get_future();
    {
      const std::lock_guard lock(mutex_);
      next_ = std::move(task);
    }
    posted_.notify_one();
    if (!finishes_within(kPatience)) return false;
    last_.get();
    return true;
  }

 private:
  bool finishes_within(std::chrono::seconds time) const {
    return last_.wait_for(time) == std::future_status::ready;
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "gpuprobe");
    ignore_calls_of_this_thread();
    while (true) {
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [&] { return next_.valid(); });
      std::packaged_task<void()> task = std::move(next_);
      lock.unlock();
      task();
    }
  }

  const pid_t process_ = getpid();
  std::mutex callers_;
  std::future<void> last_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::packaged_task<void()> next_;
};

}  // namespace

bool run_on_driver_thread(CUcontext context, std::function<void()> work) {
  // It is never destroyed, since callbacks go on during exit.
  static auto* const thread = new DriverThread;
  return thread->run([context, work = std::move(work)] {
    if (context != nullptr) GPUPROBE_CU(cuCtxSetCurrent)(context);
    work();
    if (context != nullptr) GPUPROBE_CU(cuCtxSetCurrent)(nullptr);
  });
}

}  // namespace gpuprobe
