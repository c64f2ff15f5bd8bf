#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

enum class ChoiceKind { kPinned, kMeasured, kBad };
constexpr auto words_of(ChoiceKind) { return std::array{"pinned", "measured", "bad"}; }

// How a choice came to be stored: pinned or banned by a person, by `tune`, or from another tuner.
enum class How { kManual, kTuned, kImported };
constexpr auto words_of(How) { return std::array{"manual", "tuned", "imported"}; }

// Stored values for a kernel or a spec on one GPU model. Set one of `kernel` and `spec`.
struct Choice {
  // A kernel's id. Its values are "block", and may be "block_y", "block_z" and "dynamic_shared".
  std::string kernel;
  // A spec's name. Its values are the spec's parameters.
  std::string spec;
  // A model name, or "sm_86" for every card of that architecture.
  std::string gpu;
  // The bit width of the element count; absent for every size.
  std::optional<Count> size_class;
  Values values;
  ChoiceKind kind = ChoiceKind::kPinned;
  std::optional<double> time_ms;
  // Of the GPU that it was measured on, to find the nearest one.
  std::optional<ComputeCapability> compute_capability;
  std::optional<Count> multiprocessors;
  // The kernel's name without its parameters. The choice follows it from one build to the next.
  std::string kernel_name;
  // Why it was pinned or is bad.
  std::string note;
  // The service fills it in where it is absent.
  std::optional<How> how;
  // Of the problem that a kernel was measured on: 1, 2 or 3.
  std::optional<Count> dimensions;
  // The size class at which `tune` found the values bad.
  std::optional<Count> failed_size_class;
  // A hash of the code that a spec's values were pinned or measured for, where that is known.
  std::optional<std::string> code;
  // Set in answers, and never stored: it was written for other code of the same kernel or spec.
  std::optional<bool> earlier_build;
};
GPUPROBE_FIELDS(Choice, kernel, spec, gpu, size_class, values, kind, time_ms, compute_capability,
                multiprocessors, kernel_name, note, how, dimensions, failed_size_class, code,
                earlier_build)

}  // namespace gpuprobe
