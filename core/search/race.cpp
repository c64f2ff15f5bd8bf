#include "core/search/race.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprobe {
namespace {

// The leaders are repeated whatever the noise seems to be, since that is how it is learned.
constexpr std::size_t kFinalists = 3;
constexpr std::size_t kFewestRepeats = 3;
// One disturbed run can slow a candidate by far more than the usual noise.
constexpr double kSecondChance = 1.25;
constexpr std::size_t kMostRepeats = 30;
constexpr double kTie = 0.005;
constexpr double kStandardErrors = 3;
// A median's standard error over a mean's.
constexpr double kMedianError = 1.25;

struct Runner {
  double median;
  std::size_t index;
  std::size_t count;
};

// The relative standard deviation of one run, pooled over all candidates.
double noise_of(std::span<const Times> candidates, std::span<const Runner> runners) {
  double squares = 0;
  std::size_t freedom = 0;
  for (const Runner& runner : runners) {
    for (const double time : candidates[runner.index])
      squares += std::pow(std::log(time / runner.median), 2);
    freedom += runner.count - 1;
  }
  return freedom == 0 ? 0 : std::sqrt(squares / static_cast<double>(freedom));
}

}  // namespace

double median(Times times) {
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Standing standing_of(std::span<const Times> candidates) {
  std::vector<Runner> runners;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (!candidates[i].empty()) runners.push_back({median(candidates[i]), i, candidates[i].size()});
  }
  std::ranges::stable_sort(runners, {}, &Runner::median);
  const double noise = kMedianError * noise_of(candidates, runners);

  Standing standing;
  // The leader comes last, since it runs again for as long as any rival is close.
  for (std::size_t place = runners.size(); place-- > 0;) {
    const Runner& runner = runners[place];
    const Runner& leader = runners[0];
    const double lead = std::log(runner.median / leader.median);
    const double error = noise * std::sqrt(1.0 / runner.count + 1.0 / leader.count);
    const bool close = place == 0 ? !standing.settled : lead + kTie < kStandardErrors * error;
    const bool unproven = (place < kFinalists && runner.count < kFewestRepeats) ||
                          (runner.count == 1 && lead < std::log(kSecondChance));
    if (close || unproven) standing.settled = false;
    if ((close || unproven) && runner.count < kMostRepeats)
      standing.to_repeat.push_back(runner.index);
  }
  return standing;
}

}  // namespace gpuprobe
