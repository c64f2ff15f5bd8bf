#include "core/spec/domain.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {

Result<Domain> Domain::of(const Parameter& parameter) {
  const auto& [name, values, min, max, step, power_of_two] = parameter;
  Domain domain;
  std::vector<std::int64_t>& listed = domain.listed_;
  if (!values.empty()) {
    if (min || max || step || power_of_two) return invalid("give a list or a range, not both");
    if (values.size() > kLongestList)
      return too_large("a list has at most ", kLongestList, " values");
    listed = values;
    std::sort(listed.begin(), listed.end());
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  } else if (!min || !max) {
    return invalid("give a list of values, or both min and max");
  } else if (*min > *max) {
    return invalid("min ", *min, " is above max ", *max);
  } else if (power_of_two) {
    if (step) return invalid("give step or power_of_two, not both");
    for (int bit = 0; bit < 63; ++bit) {
      const std::int64_t power = std::int64_t{1} << bit;
      if (power >= *min && power <= *max) listed.push_back(power);
    }
    if (listed.empty()) return invalid("no power of two lies between ", *min, " and ", *max);
  } else {
    if (step.value_or(1) < 1) return invalid("step must be at least 1");
    Count span = 0;
    if (__builtin_sub_overflow(*max, *min, &span)) return too_large("the range overflows 64 bits");
    domain.first_ = *min;
    domain.step_ = step.value_or(1);
    domain.size_ = saturating_add(span / domain.step_, 1);
    return domain;
  }
  domain.size_ = static_cast<Count>(listed.size());
  return domain;
}

std::optional<Count> Domain::index_of(std::int64_t value) const {
  if (value < (*this)[0] || value > (*this)[size_ - 1]) return std::nullopt;
  const Count index =
      listed_.empty() ? (value - first_) / step_
                      : std::lower_bound(listed_.begin(), listed_.end(), value) - listed_.begin();
  return (*this)[index] == value ? std::optional(index) : std::nullopt;
}

std::string Domain::text() const {
  constexpr std::size_t kMostShown = 12;
  if (listed_.empty()) return cat(first_, " to ", (*this)[size_ - 1], " in steps of ", step_);
  if (listed_.size() > kMostShown) {
    return cat(listed_[0], ", ", listed_[1], ", ", listed_[2], " ... ", listed_.back());
  }
  std::vector<std::string> shown;
  for (const std::int64_t value : listed_) shown.push_back(cat(value));
  return join(shown, ", ");
}

}  // namespace gpuprobe
