#include <sys/stat.h>

#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/suggest/choices.hpp"
#include "tune/numbers.hpp"
#include "tune/program.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestOutput = 256 * kMiB;

// "{NAME}" becomes the value. "${NAME}" is left for the shell, which has it as a variable.
std::string substitute(std::string text, const Values& values) {
  for (const auto& [name, value] : values) {
    const std::string mark = cat('{', name, '}');
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      if (at == 0 || text[at - 1] != '$') text.replace(at, mark.size(), cat(value));
    }
  }
  return text;
}

// Changes whenever the file is written.
std::array<std::int64_t, 2> version_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

class CommandRunner : public Runner {
 public:
  CommandRunner(const TuneJob& job, Profile gpu)
      : job_(job), gpu_(std::move(gpu)), program_(job.check, job.timeout_seconds) {
    for (const std::string& name : job.outputs)
      paths_.push_back(name.starts_with('/') ? name : job.folder + name);
  }

  Result<Measurement> measure(const Values& values) override {
    if (expected_.size() < paths_.size()) {
      const Measurement reference = GPUPROBE_TRY(run(job_.reference.value(), expected_));
      if (!reference.time_ms) return broken_reference(reference);
    }
    std::vector<std::string> outputs;
    Measurement measurement = GPUPROBE_TRY(run(values, outputs));
    for (std::size_t i = 0; i < outputs.size() && measurement.time_ms; ++i) {
      if (const auto difference = text_difference(job_, outputs[i], expected_[i]))
        measurement = {values, {}, cat("wrong result: in ", job_.outputs[i], ", ", *difference)};
    }
    return measurement;
  }

 private:
  Child::Setup setup_for(std::span<const std::string> command, const Values& values) const {
    Child::Setup setup{.folder = job_.folder};
    for (const std::string& word : command) setup.command.push_back(substitute(word, values));
    for (const auto& [name, value] : values) setup.variables.push_back(cat(name, '=', value));
    return setup;
  }

  Result<Measurement> run(const Values& values, std::vector<std::string>& outputs) {
    if (!job_.build.empty() && built_ != values) {
      built_.reset();
      const Ending build = GPUPROBE_TRY(run_to_end(setup_for(job_.build, values), kSetupSeconds));
      if (build.failure)
        return Measurement{values,
                           {},
                           cat("does not build: ", *build.failure),
                           build.timed_out || build.could_not_start};
      built_ = values;
    }
    std::vector<std::array<std::int64_t, 2>> before;
    for (const std::string& path : paths_) before.push_back(version_of(path));
    // File times advance in ticks of up to 10 ms.
    const timespec tick{.tv_nsec = 10'000'000};
    if (!paths_.empty()) nanosleep(&tick, nullptr);

    const Measurement measurement =
        GPUPROBE_TRY(job_.is_program ? time_program(values) : time_command(values));
    for (std::size_t i = 0; i < paths_.size() && measurement.time_ms; ++i) {
      // An earlier candidate's output must not pass for this one's.
      if (version_of(paths_[i]) == before[i])
        return Measurement{values, {}, cat("it did not write ", job_.outputs[i])};
      Result<std::string> text = read_text(paths_[i], kLargestOutput);
      if (!text) return Measurement{values, {}, text.error().message};
      outputs.push_back(*std::move(text));
    }
    return measurement;
  }

  Result<Measurement> time_command(const Values& values) const {
    const Child::Setup setup = setup_for(job_.command, values);
    const Ending ending =
        GPUPROBE_TRY(run_to_end(setup, job_.timeout_seconds.value_or(kDefaultTimeoutSeconds)));
    // Without a build step of its own, a command that takes too long may only be compiling.
    if (ending.failure)
      return Measurement{values,
                         {},
                         *ending.failure,
                         ending.could_not_start || (ending.timed_out && job_.build.empty())};
    if (auto complaint = GPUPROBE_TRY(run_check(job_.check, setup, ending.output)))
      return Measurement{values, {}, *std::move(complaint)};
    const std::optional<double> time_ms = printed_time(ending.output);
    return Measurement{values, time_ms, time_ms ? "" : "it printed no time"};
  }

  // The time is that of the spec's kernel, or of all kernels if the spec names no file.
  Result<Measurement> time_program(const Values& values) {
    const TimedRun run = GPUPROBE_TRY(
        program_.run({.command = job_.command}, {.spec = job_.spec, .values = values}));
    const auto asked = std::ranges::find_if(
        run.notes, [](const TrialNote& note) { return note.values && note.gpu; });
    if (asked == run.notes.end()) {
      return run.failure ? invalid("the program fails before it looks up ", job_.spec.name, ": ",
                                   *run.failure)
                         : invalid("the program never looks up ", job_.spec.name);
    }
    if (!is_for({.gpu = reported_name(asked->gpu.value())}, gpu_))
      return invalid("the program uses ", asked->gpu.value().name, ", not ", gpu_.name,
                     ": name it with --gpu");
    if (asked->values != values)
      return Measurement{values, {}, "lookup refused it, as when memory is short", true};
    if (run.failure) return Measurement{values, {}, *run.failure};
    double time_ms = 0;
    for (const KernelTime& time : run.times) {
      if (job_.kernel.empty() || time.kernel == job_.kernel) time_ms += time.nanoseconds * 1e-6;
    }
    if (time_ms == 0) return Measurement{values, {}, "it did not launch the kernel", true};
    return Measurement{values, time_ms};
  }

  const TuneJob& job_;
  Profile gpu_;
  TunedProgram program_;
  std::vector<std::string> paths_;
  std::vector<std::string> expected_;
  std::optional<Values> built_;
};

}  // namespace

std::unique_ptr<Runner> command_runner(const TuneJob& job, const Profile& gpu) {
  return std::make_unique<CommandRunner>(job, gpu);
}

}  // namespace gpuprobe
