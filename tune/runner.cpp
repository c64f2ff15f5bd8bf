#include "tune/runner.hpp"

#include <filesystem>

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

Result<Ending> run_to_end(const Child::Setup& setup, double seconds) {
  Child child = GPUPROBE_TRY(Child::start(setup));
  const Child::Event event = child.wait_for_end(seconds);
  return Ending{GPUPROBE_TRY(failure_of(child, event, seconds)), event == Child::Event::kTimedOut,
                event == Child::Event::kEnded && child.could_not_start(), child.output()};
}

Result<std::optional<std::string>> run_check(const std::string& check, Child::Setup setup,
                                             std::string_view output) {
  if (check.empty()) return std::optional<std::string>();
  ScratchFolder scratch;
  GPUPROBE_TRY(scratch.create());
  setup.command = {"/bin/sh", "-c", check};
  setup.input = scratch.path() + "/output";
  GPUPROBE_TRY(write_file(setup.input, output));
  const Ending ending = GPUPROBE_TRY(run_to_end(setup, kSetupSeconds));
  if (ending.could_not_start || ending.timed_out)
    return invalid("the check did not run: ", ending.failure.value());
  return ending.failure ? std::optional(cat("the check failed with ", *ending.failure))
                        : std::nullopt;
}

ScratchFolder::~ScratchFolder() {
  if (std::error_code ignored; !path_.empty()) std::filesystem::remove_all(path_, ignored);
}

Result<> ScratchFolder::create() {
  std::error_code ignored;
  std::string path = std::filesystem::absolute(environment("TMPDIR").value_or("/tmp"), ignored) /
                     "gpuprobe-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return system_error(cat("cannot make ", path));
  path_ = std::move(path);
  return {};
}

Error interruption() { return unavailable("interrupted"); }

Error broken_reference(const Measurement& measurement) {
  return invalid("the reference (", to_text(measurement.values), ") failed: ", measurement.failure);
}

}  // namespace gpuprobe
