#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "run/launcher/mailbox.hpp"

namespace gpuprobe {

struct DryRunOptions {
  std::vector<std::string> command;
  std::vector<Profile> gpus;
  // For each card.
  std::chrono::seconds timeout{600};
  // How many cards run side by side.
  Count jobs = 1;
  // Otherwise a single card's standard output goes to standard error.
  bool keeps_standard_output = true;
};

// The command's run as one card.
struct CardRun {
  Profile gpu;
  Verdict verdict = Verdict::kUnknown;
  std::vector<Report> findings;
  // Why the verdict is unknown.
  std::vector<std::string> doubts;
  // What the verdict leaves out.
  std::vector<std::string> unchecked;
  // The most that one process took, besides its context.
  Bytes peak_memory = 0;
  // The end of what the command printed.
  std::string output;
  // Another card's, if the two had to behave alike.
  std::shared_ptr<const GuardedRun> run;
  // The program asked for a fact that differs within an architecture.
  bool asked_about_card = false;
};

// Told of each card as it ends, with how many have ended.
using CardEnded = std::function<void(const CardRun& card, Count ended)>;

// Runs the command once for each card, with stand-ins in place of NVIDIA's libraries, and returns
// the runs in the cards' order. With one card, the command keeps its input and output.
// It is an error if the command cannot be run dry.
Result<std::vector<CardRun>> dry_run(const DryRunOptions& options, const CardEnded& on_end);

}  // namespace gpuprobe
