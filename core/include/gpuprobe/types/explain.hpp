#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// One possible reason for a failure.
struct Cause {
  // The first half of a finding's code, such as "shared-memory".
  std::string kind;
  std::string message;
  std::string fix;
  // The line of the log that points to it.
  std::string evidence;
  // What the launch rules say of the numbers in the log.
  std::vector<Finding> findings;
};
GPUPROBE_FIELDS(Cause, kind, message, fix, evidence, findings)

struct ExplainResponse {
  // The evidence decides the first cause's kind.
  bool certain = false;
  // Likeliest first. Empty when the log shows no failure that gpuprobe knows.
  std::vector<Cause> causes;
  std::string store;
  // The runtime's name for the error in the log.
  std::optional<std::string> cuda_error;
  // The GPU that the rules were run on.
  std::optional<std::string> gpu;
  // Commands that would tell the causes apart.
  std::vector<std::string> next_steps;
  // What was ruled out, and what the reader should know.
  std::vector<std::string> notes;
};
GPUPROBE_FIELDS(ExplainResponse, certain, causes, store, cuda_error, gpu, next_steps, notes)

// Why did this fail?
struct ExplainRequest {
  using Response = ExplainResponse;
  static constexpr std::string_view kMethod = "Explain";

  // A program's output, or an error's name or number.
  std::string log;
  // Where it failed. Empty means the GPU that the log names, never the machine that answers.
  std::vector<GpuRef> gpus;
  // Every image of the program's kernels.
  std::vector<Kernel> kernels;
};
GPUPROBE_FIELDS(ExplainRequest, log, gpus, kernels)

}  // namespace gpuprobe
