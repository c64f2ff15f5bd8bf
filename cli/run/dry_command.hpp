#pragma once

#include "cli/session.hpp"

namespace gpuprobe {

// What `run` shares between its two kinds.
struct RunRequest {
  std::vector<std::string> command;
  std::vector<Profile> gpus;
  std::optional<std::string> record;
  bool strict = false;
};

// `run --dry`, and the options that only it has.
class DryCommand {
 public:
  void declare(Options& options);
  // The name of one of those options, if any was given.
  std::optional<std::string> given_option() const;
  // The exit status.
  Result<int> run(Session& session, const RunRequest& request) const;

 private:
  std::optional<Count> timeout_, jobs_;
  std::optional<std::string> driver_, sarif_, baseline_;
  std::vector<std::string> ignored_;
};

}  // namespace gpuprobe
