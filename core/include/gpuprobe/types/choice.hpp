#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

enum class ChoiceKind { kPinned, kMeasured, kBad };
constexpr auto words_of(ChoiceKind) { return std::array{"pinned", "measured", "bad"}; }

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
  // The kernel's name, for people.
  std::string kernel_name;
  // Why it was pinned or is bad.
  std::string note;
};
GPUPROBE_FIELDS(Choice, kernel, spec, gpu, size_class, values, kind, time_ms, compute_capability,
                multiprocessors, kernel_name, note)

}  // namespace gpuprobe
