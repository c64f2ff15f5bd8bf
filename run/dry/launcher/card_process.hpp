#pragma once

#include "run/dry/launcher/environment.hpp"
#include "run/dry/launcher/evidence.hpp"

namespace gpuprobe {

// The command, running as one card. It and all that it started end with this object.
class CardProcess {
 public:
  explicit CardProcess(const Profile& gpu) : gpu_(gpu) {}
  CardProcess(const CardProcess&) = delete;
  ~CardProcess();

  Result<> start(const DryRunOptions& options, const DryEnvironment& environment);
  // Takes in what it has printed and reported, and stops it when its time is up. Never waits.
  // Returns whether it still runs.
  bool advance();
  // Call it once, after the command has ended.
  Result<CardRun> conclude();

  std::vector<int> open_outputs() const;
  bool asked_about_card() const { return evidence_.asked_about_card(); }

 private:
  void read_news();

  const Profile& gpu_;
  Mailbox mailbox_;
  Evidence evidence_;
  pid_t group_ = 0;
  std::optional<int> wait_status_;
  std::chrono::seconds timeout_{};
  std::chrono::steady_clock::time_point deadline_;
  bool timed_out_ = false;
  // Its standard output and error.
  std::array<Descriptor, 2> outputs_;
  // Where each is passed on to, if anywhere.
  std::optional<std::array<int, 2>> passed_to_;
  std::string printed_;
};

}  // namespace gpuprobe
