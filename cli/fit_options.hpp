#pragma once

#include <gpuprobe/types/spec.hpp>

#include "cli/session.hpp"

namespace gpuprobe {

// What `fit` and `params get` share: which GPUs to ask about, and how to print the answer.
class FitOptions {
 public:
  void declare(Options& options);
  bool given() const { return gpus_.given() || free_memory_ || flags_; }

  // `place` goes before the message of a spec's mistake.
  Result<int> answer(Session& session, FitRequest request, std::string_view place) const;

 private:
  GpuOption gpus_;
  std::optional<Bytes> free_memory_;
  bool flags_ = false;
};

}  // namespace gpuprobe
