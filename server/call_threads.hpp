#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "service/api.hpp"

namespace gpuprobe {

// Gives each call a thread of its own, so that a slow call holds up no other. Long polls, writes
// and callers without a token have separate bounds, and cannot use up the threads for questions.
// Thread-safe. The destructor drops the calls that have not started, and waits for the rest.
class CallThreads {
 public:
  static constexpr std::size_t kMostQuestions = 256;
  static constexpr std::size_t kMostWrites = 64;
  static constexpr std::size_t kMostAnonymousCalls = 2;

  explicit CallThreads(std::size_t most_long_polls) : long_polls_(most_long_polls) {}

  // Past its bound a long poll is refused, and any other call waits for its turn.
  Result<> run(const Method& method, Role caller, std::function<void()> call);

 private:
  // Its threads start when they are needed, and end after a while without work.
  class Pool {
   public:
    explicit Pool(std::size_t most_threads) : most_threads_(most_threads) {}
    ~Pool();

    Result<> run(std::function<void()> call, bool may_queue);

   private:
    void work();

    const std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> queue_;
    std::size_t threads_ = 0;
    std::size_t unfinished_calls_ = 0;
    bool stopping_ = false;
  };

  Pool questions_{kMostQuestions};
  Pool writes_{kMostWrites};
  Pool anonymous_{kMostAnonymousCalls};
  Pool long_polls_;
};

}  // namespace gpuprobe
