#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <optional>

// CUPTI does not support driver calls from a callback, where they may hang. So the guard makes them
// on a thread of its own, and a callback waits only a few seconds for the answer. Thread-safe.
namespace gpuprobe {

// Returns false if the work has not finished in time, or if earlier work is still stuck.
bool run_on_driver_thread(CUcontext context, std::function<void()> work);

// Calls `question` with `context` current, which may be null. A question that is not answered in
// time goes on after this returns, so it must capture by value.
template <class Question>
auto ask_driver(CUcontext context, Question question) -> std::optional<decltype(question())> {
  const auto answer = std::make_shared<std::optional<decltype(question())>>();
  if (!run_on_driver_thread(context, [=] { answer->emplace(question()); })) return std::nullopt;
  return std::move(*answer);
}

}  // namespace gpuprobe
