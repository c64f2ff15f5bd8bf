#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/try.hpp"

namespace gpuprobe {

// Makes items 0 to count - 1 on several threads, and passes them to take(index, item) one at a
// time and in order. Each thread calls start() once for its own function from an index to a
// Result<Item>; `take` may return a Result too. The first error, in that order, ends the work.
template <class Item, class Start, class Take>
Result<> make_in_order(std::size_t count, unsigned threads, Start start, Take take) {
  // At most this many finished items wait in memory for a slower one before them.
  const std::size_t window = 16 * std::size_t{threads};
  struct Made {
    Result<Item> item;
    std::size_t maker;
  };
  std::vector<std::optional<Made>> ready(window);
  // What `take` leaves of an item is freed by the thread that made it. That keeps the work out of
  // the part that runs on one thread at a time, and malloc is quicker with a thread's own memory.
  std::vector<std::vector<Result<Item>>> spent(threads);
  std::mutex mutex;
  std::condition_variable window_moved;
  std::size_t begun = 0;
  std::size_t taken = 0;
  bool taking = false;
  Result<> outcome;
  const auto work = [&](std::size_t self) {
    auto make = start();
    std::unique_lock lock(mutex);
    while (true) {
      window_moved.wait(lock, [&] { return !outcome || begun < taken + window; });
      if (!outcome || begun == count) return;
      const std::size_t index = begun++;
      std::vector<Result<Item>> own_spent = std::exchange(spent[self], {});
      lock.unlock();
      own_spent.clear();
      Made made{make(index), self};
      lock.lock();
      ready[index % window] = std::move(made);
      if (std::exchange(taking, true)) continue;
      while (outcome && ready[taken % window]) {
        auto [item, maker] = std::exchange(ready[taken % window], std::nullopt).value();
        lock.unlock();
        Result<> used;
        if (!item) {
          used = item.error();
        } else if constexpr (std::is_void_v<std::invoke_result_t<Take&, std::size_t, Item>>) {
          take(taken, std::move(*item));
        } else {
          used = take(taken, std::move(*item));
        }
        lock.lock();
        spent[maker].push_back(std::move(item));
        outcome = std::move(used);
        ++taken;
        window_moved.notify_all();
      }
      taking = false;
    }
  };
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < std::min<std::size_t>(threads, count))
      helpers.emplace_back(work, helpers.size() + 1);
  } catch (const std::system_error&) {
    // Under a cap on threads or memory, those that did start do the work.
  }
  work(0);
  for (std::thread& helper : helpers) helper.join();
  return outcome;
}

}  // namespace gpuprobe
