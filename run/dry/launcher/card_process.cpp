#include "run/dry/launcher/card_process.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "run/launcher/child.hpp"

namespace gpuprobe {
namespace {

// The cause of a failure is near the end.
constexpr std::size_t kKeptOutput = 128 * kKiB;

// Several runs can each read a file, but cannot share a pipe or a terminal.
Descriptor own_copy_of_input() {
  struct stat input {};
  const bool is_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
  return Descriptor(open(is_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC));
}

}  // namespace

CardProcess::~CardProcess() {
  if (group_ == 0) return;
  kill(-group_, SIGKILL);
  if (!wait_status_) waitpid(group_, nullptr, 0);
  forget_autotuning(gpu_);
}

Result<> CardProcess::start(const DryRunOptions& options, const DryEnvironment& environment) {
  GPUPROBE_TRY(mailbox_.create(to_json(environment.settings_for(gpu_), JsonStyle::kBrief)));
  // A run that was killed may have left some.
  forget_autotuning(gpu_);
  std::array<Descriptor, 2> writing;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("cannot make a pipe");
    std::tie(outputs_[i], writing[i]) = std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }
  if (options.gpus.size() == 1)
    passed_to_ = {options.keeps_standard_output ? STDOUT_FILENO : STDERR_FILENO, STDERR_FILENO};
  const Descriptor input = passed_to_ ? Descriptor(Spawn::kInherited) : own_copy_of_input();
  group_ =
      GPUPROBE_TRY(spawn_command({.command = options.command,
                                  .variables = environment.variables_for(gpu_, mailbox_.folder()),
                                  .streams = {input.get(), writing[0].get(), writing[1].get()},
                                  .leads = POSIX_SPAWN_SETSID}));
  timeout_ = options.timeout;
  deadline_ = std::chrono::steady_clock::now() + timeout_;
  return {};
}

std::vector<int> CardProcess::open_outputs() const {
  std::vector<int> open;
  for (const Descriptor& output : outputs_) {
    if (output) open.push_back(output.get());
  }
  return open;
}

void CardProcess::read_news() {
  // As much as a pipe can hold, so that one read takes all that an ended command has left.
  static std::array<char, kMiB> block;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const ssize_t size = outputs_[i] ? read(outputs_[i].get(), block.data(), block.size()) : -1;
    if (size == 0) outputs_[i] = Descriptor();
    if (size <= 0) continue;
    const std::string_view text(block.data(), size);
    if (passed_to_) std::ignore = write_all((*passed_to_)[i], text);
    printed_ += text;
    if (printed_.size() > 2 * kKeptOutput) printed_.erase(0, printed_.size() - kKeptOutput);
  }
  mailbox_.read([&](const Report& report) { evidence_.add(report); },
                [&](const DryNote& note) { evidence_.add(note); });
}

bool CardProcess::advance() {
  if (int status = 0; waitpid(group_, &status, WNOHANG) == group_) {
    wait_status_ = status;
  } else if (!timed_out_ && std::chrono::steady_clock::now() > deadline_) {
    timed_out_ = true;
    kill(-group_, SIGKILL);
  }
  read_news();
  return !wait_status_;
}

Result<CardRun> CardProcess::conclude() {
  // So that what gpuprobe prints next starts a line.
  if (passed_to_ && !printed_.empty() && !printed_.ends_with('\n')) {
    std::ignore = write_all(STDERR_FILENO, "\n");
  }
  CardRun card{.gpu = gpu_,
               .output = std::move(printed_),
               .run = std::make_shared<GuardedRun>(mailbox_.finish(wait_status_.value()))};
  GPUPROBE_TRY(evidence_.conclude(card, timed_out_ ? std::optional(timeout_) : std::nullopt));
  return card;
}

}  // namespace gpuprobe
