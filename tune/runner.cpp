#include "tune/runner.hpp"

#include "core/base/try.hpp"
#include "core/spec/compiled.hpp"

namespace gpuprobe {

Result<std::optional<std::string>> failure_of(const Child& child, Child::Event event,
                                              double seconds) {
  if (event == Child::Event::kInterrupted) return interruption();
  if (event == Child::Event::kTimedOut)
    return std::optional(cat("no result within ", seconds, " s"));
  return event == Child::Event::kEnded ? child.failure() : std::nullopt;
}

Error interruption() { return unavailable("interrupted; run the same command again to resume"); }

Error broken_reference(const Measurement& measurement) {
  return invalid("the reference (", to_text(measurement.values), ") failed: ", measurement.failure);
}

}  // namespace gpuprobe
