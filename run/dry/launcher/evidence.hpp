#pragma once

#include "run/dry/launcher/dry_run.hpp"

namespace gpuprobe {

// Turns what one card's processes reported, in the order that it happened, into a verdict.
class Evidence {
 public:
  void add(const Report& report);
  void add(const DryNote& note);

  bool asked_about_card() const { return asked_about_card_; }

  // Fills in a card that has its `gpu`, `output` and `run`. `timeout` is set if it was stopped.
  // It is an error if the program turned out not to be one that can be run dry.
  Result<> conclude(CardRun& card, std::optional<std::chrono::seconds> timeout) const;

 private:
  // What the program has been told that a real card would not have told it.
  struct Falsehoods {
    bool data = false;
    bool time = false;
    bool failed_call = false;

    // Why the finding may be the dry run's own doing, if it may.
    std::optional<std::string> excuse_for(const Finding& finding) const;
  };
  struct Setback {
    std::string key;
    Falsehoods before;
  };

  Falsehoods told_;
  // By each finding's key: what had been told when it was first made.
  std::map<std::string, Falsehoods> told_before_;
  std::optional<Setback> setback_;
  std::vector<std::string> doubts_;
  std::vector<std::string> unchecked_;
  std::optional<std::string> static_runtime_;
  bool asked_about_card_ = false;
};

// The most that a run's peaks take on this card, besides a context.
Bytes peak_memory_on(const Profile& gpu, const GuardedRun& run);

}  // namespace gpuprobe
