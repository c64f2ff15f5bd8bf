#include <sys/stat.h>

#include "core/base/try.hpp"
#include "tune/numbers.hpp"
#include "tune/runner.hpp"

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
  explicit CommandRunner(const TuneJob& job) : job_(job) {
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
  Result<Measurement> run(const Values& values, std::vector<std::string>& outputs) {
    Child::Setup setup{.folder = job_.folder};
    for (const std::string& word : job_.command) setup.command.push_back(substitute(word, values));
    for (const auto& [name, value] : values) setup.variables.push_back(cat(name, '=', value));
    std::vector<std::array<std::int64_t, 2>> before;
    for (const std::string& path : paths_) before.push_back(version_of(path));
    // File times advance in ticks of up to 10 ms.
    const timespec tick{.tv_nsec = 10'000'000};
    if (!paths_.empty()) nanosleep(&tick, nullptr);

    Child child = GPUPROBE_TRY(Child::start(setup));
    const Child::Event event = child.wait_for_end(job_.timeout_seconds);
    if (auto failure = GPUPROBE_TRY(failure_of(child, event, job_.timeout_seconds)))
      return Measurement{values, {}, *std::move(failure)};
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      // An earlier candidate's output must not pass for this one's.
      if (version_of(paths_[i]) == before[i])
        return Measurement{values, {}, cat("it did not write ", job_.outputs[i])};
      Result<std::string> text = read_text(paths_[i], kLargestOutput);
      if (!text) return Measurement{values, {}, text.error().message};
      outputs.push_back(*std::move(text));
    }
    const std::optional<double> time_ms = printed_time(child.output());
    return Measurement{values, time_ms, time_ms ? "" : "it printed no time"};
  }

  const TuneJob& job_;
  std::vector<std::string> paths_;
  std::vector<std::string> expected_;
};

}  // namespace

std::unique_ptr<Runner> command_runner(const TuneJob& job) {
  return std::make_unique<CommandRunner>(job);
}

}  // namespace gpuprobe
