#pragma once

#include "core/explain/log.hpp"
#include "core/explain/ranking.hpp"

namespace gpuprobe {

// What the launch rules make of a log's numbers and of the program's kernels.
struct RuleEvidence {
  const Log& log;
  // Empty when unknown. Then only what fails on every GPU counts.
  std::span<const Profile> gpus;
  std::span<const Kernel> kernels;

  void weigh(CauseRanking& ranking, std::vector<std::string>& notes) const;
};

}  // namespace gpuprobe
