#pragma once

#include <gpuprobe/types/records.hpp>

#include "core/base/numbers.hpp"
#include "core/search/space.hpp"

namespace gpuprobe {

constexpr Bytes kMaxTunerResultsBytes = 512 * kMiB;

// A Kernel Tuner cache or a T4 results file.
struct TunerResults {
  struct Outcome {
    std::optional<double> time_ms;
    // Why there is no time.
    std::string failure;
  };

  // These are empty where the file does not say, as is usual in T4.
  std::string kernel;
  std::string gpu;
  std::optional<Count> elements;
  SearchSpace space;
  // One for each candidate of `space`.
  std::vector<Outcome> outcomes;
};

// Tells these files from gpuprobe's own and from pasted listings, without parsing them.
bool is_tuner_results(std::string_view text);

// A cache whose tuner was interrupted gives the entries that were written whole.
Result<TunerResults> read_tuner_results(std::string_view text);

// A measured or bad choice for each configuration, under the kernel's name as the spec. The caller
// fills in `spec` and `gpu` where the file leaves them empty. A choice holds integers only, so any
// other value becomes its position among the parameter's values, and is spelled out in the note.
Result<std::vector<Choice>> read_tuner_choices(std::string_view text);

// A spec that allows the values of those choices, so that they can be served where the user has
// stored none. Absent if their names or their number are beyond a spec.
std::optional<Spec> implied_spec(std::span<const Choice> choices);

}  // namespace gpuprobe
