#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <type_traits>
#include <utility>

#include "core/base/try.hpp"

namespace gpuprobe {

// Makes items 0 to count - 1 on several threads, and passes them to take(index, item) one at a
// time and in order. Each thread calls start() once for its own function from an index to a
// Result<Item>; `take` may return a Result too. The first error, in that order, ends the work.
template <class Item, class Start, class Take>
Result<> make_in_order(std::size_t count, unsigned threads, Start start, Take take) {
  // At most this many finished items wait in memory for a slower one before them.
  const std::size_t window = 16 * std::size_t{threads};
  std::vector<std::optional<Result<Item>>> ready(window);
  std::mutex mutex;
  std::condition_variable window_moved;
  std::size_t begun = 0;
  std::size_t taken = 0;
  bool taking = false;
  Result<> outcome;
  const auto work = [&] {
    auto make = start();
    std::unique_lock lock(mutex);
    while (true) {
      window_moved.wait(lock, [&] { return !outcome || begun < taken + window; });
      if (!outcome || begun == count) return;
      const std::size_t index = begun++;
      lock.unlock();
      Result<Item> made = make(index);
      lock.lock();
      ready[index % window] = std::move(made);
      if (std::exchange(taking, true)) continue;
      while (outcome && ready[taken % window]) {
        Result<Item> item = *std::exchange(ready[taken % window], std::nullopt);
        lock.unlock();
        Result<> used;
        if (!item) {
          used = item.error();
        } else if constexpr (std::is_void_v<std::invoke_result_t<Take&, std::size_t, Item>>) {
          take(taken, *std::move(item));
        } else {
          used = take(taken, *std::move(item));
        }
        lock.lock();
        outcome = std::move(used);
        ++taken;
        window_moved.notify_all();
      }
      taking = false;
    }
  };
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < std::min<std::size_t>(threads, count)) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // Under a cap on threads or memory, those that did start do the work.
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  return outcome;
}

}  // namespace gpuprobe
