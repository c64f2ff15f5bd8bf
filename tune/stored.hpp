#pragma once

#include <functional>
#include <gpuprobe/types/records.hpp>

#include "core/search/tuner.hpp"
#include "service/api.hpp"

// What a run takes from the store, and how its results join what is there.
namespace gpuprobe {

// What a run measures: a spec or a kernel, on one GPU model, at one size.
struct TuningTarget {
  // With the fields that all of the run's choices share.
  Choice blank;
  Profile gpu;

  static TuningTarget of(Choice blank, const Profile& gpu);
  // Whether an earlier run measured this choice, or found it bad, for the same target.
  bool is_earlier_result(const Choice& choice) const;
  Choice result(Values values, const Tried& tried) const;
};

// The records of a spec's name or a kernel's id.
Result<std::vector<Record>> stored_choices(Api& api, const std::string& subject);

using FindCandidate = std::function<std::optional<std::size_t>(const Values&)>;

// How fast the candidates were on the nearest GPUs, sizes and builds. `estimates` are the model's,
// and count for less than a measurement.
std::vector<Hint> hints_from(std::span<const Choice> choices, const TuningTarget& target,
                             const FindCandidate& find, std::span<const Hint> estimates = {});

// Adds a run's results to the request, and removes the stored ones that they prove out of date.
// Without a success it adds nothing.
void add_results(const TuningTarget& target, std::vector<Choice> results,
                 std::span<const Record> stored, PutRequest& request);

}  // namespace gpuprobe
