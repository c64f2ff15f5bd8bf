#include "run/guard/shield.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <exception>

namespace gpuprobe {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS};
std::array<struct sigaction, kSignals.size()> earlier_actions;

// Not thread_local, whose first use allocates, and so cannot be read in a signal handler.
std::atomic<pthread_t> shielded_thread;
sigjmp_buf escape;

void on_signal(int signal, siginfo_t* info, void* context) {
  const bool fault = info->si_code > 0;
  if (fault && shielded_thread.load(std::memory_order_relaxed) == pthread_self()) {
    siglongjmp(escape, signal);
  }
  const struct sigaction& earlier = earlier_actions[signal == kSignals[0] ? 0 : 1];
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN ||
      (earlier.sa_flags & SA_RESETHAND) != 0) {
    // A fault happens again on return, and then meets the earlier action.
    sigaction(signal, &earlier, nullptr);
    if (!fault) raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

const char* run_catching(const std::function<void()>& work) {
  static std::array<char, 200> message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return std::strncpy(message.data(), error.what(), message.size() - 1);
  }
}

}  // namespace

void install_shield() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    struct sigaction action {};
    sigaction(kSignals[i], nullptr, &earlier_actions[i]);
    action.sa_sigaction = on_signal;
    // The earlier handler runs inside this one, so it keeps its own mask.
    action.sa_mask = earlier_actions[i].sa_mask;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    sigaction(kSignals[i], &action, nullptr);
  }
}

const char* run_shielded(const std::function<void()>& work) {
  // Saving the signal mask would be a system call on every launch.
  if (const int signal = sigsetjmp(escape, 0)) {
    shielded_thread = pthread_t{};
    sigset_t blocked = earlier_actions[signal == kSignals[0] ? 0 : 1].sa_mask;
    pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
    return "a bad memory access";
  }
  shielded_thread.store(pthread_self(), std::memory_order_relaxed);
  const char* fault = run_catching(work);
  shielded_thread.store(pthread_t{}, std::memory_order_relaxed);
  return fault;
}

}  // namespace gpuprobe
