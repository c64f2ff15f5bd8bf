#include "run/dry/launcher/dry_run.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "run/dry/launcher/card_process.hpp"
#include "run/dry/launcher/sharing.hpp"

namespace gpuprobe {
namespace {

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
volatile std::sig_atomic_t ending_signal = 0;

// The commands run in sessions of their own, which the terminal's signals do not reach. So this
// process puts off its end until it has ended them.
class DelayedSignals {
 public:
  DelayedSignals() {
    for (const int number : kEndingSignals) {
      const auto earlier = std::signal(number, [](int received) { ending_signal = received; });
      if (earlier == SIG_IGN) std::signal(number, SIG_IGN);
      earlier_.emplace_back(number, earlier);
    }
    // It cuts the wait for output short.
    earlier_.emplace_back(SIGCHLD, std::signal(SIGCHLD, [](int) {}));
  }
  DelayedSignals(const DelayedSignals&) = delete;
  ~DelayedSignals() {
    for (const auto& [number, handler] : earlier_) std::signal(number, handler);
    if (ending_signal != 0) std::raise(ending_signal);
  }

 private:
  std::vector<std::pair<int, void (*)(int)>> earlier_;
};

class Scheduler {
 public:
  Scheduler(const DryRunOptions& options, const DryEnvironment& environment,
            const CardEnded& on_end)
      : options_(options), environment_(environment), on_end_(on_end), runs_(options.gpus.size()) {
    for (std::size_t card = 0; card < runs_.size(); ++card) waiting_.push_back(card);
  }

  Result<std::vector<CardRun>> run() && {
    while (ended_ < std::ssize(runs_)) {
      GPUPROBE_TRY(start_more());
      wait_for_news();
      if (ending_signal != 0) return unavailable("the dry run was interrupted");
      GPUPROBE_TRY(collect());
    }
    return std::move(runs_);
  }

 private:
  // A card waits for a run that it may be able to share.
  bool should_wait(std::size_t card) const {
    return std::ranges::any_of(running_, [&](const auto& entry) {
      const auto& [other, process] = entry;
      return !process->asked_about_card() &&
             have_equal_limits(options_.gpus[other], options_.gpus[card]);
    });
  }

  Result<> start_more() {
    for (auto card = waiting_.begin();
         card != waiting_.end() && std::ssize(running_) < options_.jobs;) {
      if (should_wait(*card)) {
        ++card;
        continue;
      }
      auto process = std::make_unique<CardProcess>(options_.gpus[*card]);
      GPUPROBE_TRY(process->start(options_, environment_));
      running_.emplace(*card, std::move(process));
      card = waiting_.erase(card);
    }
    return {};
  }

  void wait_for_news() const {
    constexpr int kMilliseconds = 20;
    std::vector<pollfd> outputs;
    for (const auto& [card, process] : running_) {
      for (const int output : process->open_outputs()) outputs.push_back({output, POLLIN});
    }
    // A command that has closed its output is about to be reaped.
    poll(outputs.data(), outputs.size(), outputs.size() < 2 * running_.size() ? 1 : kMilliseconds);
  }

  Result<> collect() {
    for (auto entry = running_.begin(); entry != running_.end();) {
      auto& [card, process] = *entry;
      if (process->advance()) {
        ++entry;
        continue;
      }
      const CardRun& ended = end(card, GPUPROBE_TRY(process->conclude()));
      entry = running_.erase(entry);
      waiting_.remove_if([&](std::size_t other) {
        std::optional<CardRun> shared = share_run(ended, options_.gpus[other]);
        if (!shared) return false;
        end(other, *std::move(shared));
        return true;
      });
    }
    return {};
  }

  const CardRun& end(std::size_t card, CardRun run) {
    runs_[card] = std::move(run);
    on_end_(runs_[card], ++ended_);
    return runs_[card];
  }

  const DryRunOptions& options_;
  const DryEnvironment& environment_;
  const CardEnded& on_end_;
  std::vector<CardRun> runs_;
  std::list<std::size_t> waiting_;
  std::map<std::size_t, std::unique_ptr<CardProcess>> running_;
  Count ended_ = 0;
};

}  // namespace

Result<std::vector<CardRun>> dry_run(const DryRunOptions& options, const CardEnded& on_end) {
  for (const Profile& gpu : options.gpus) {
    if (find_architecture(gpu.compute_capability) != nullptr) continue;
    return invalid("a dry run cannot answer as ", gpu.name, ", whose architecture is not known");
  }
  const DelayedSignals signals;
  DryEnvironment environment;
  GPUPROBE_TRY(environment.create());
  return Scheduler(options, environment, on_end).run();
}

}  // namespace gpuprobe
