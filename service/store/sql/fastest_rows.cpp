#include "service/store/sql/fastest_rows.hpp"

#include <bit>
#include <cmath>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {

Timing timing_of(const Record& record) {
  if (!record.choice) return {};
  const Choice& choice = *record.choice;
  const double time = choice.time_ms.value_or(0);
  if (choice.spec.empty() || choice.kind != ChoiceKind::kMeasured || time <= 0 ||
      !std::isfinite(time))
    return {};
  constexpr std::size_t kDigits = 16;
  const std::string series =
      cat(choice.size_class.value_or(-1), ' ', choice.dimensions.value_or(-1), ' ',
          choice.compute_capability.value_or(ComputeCapability{}).sm(), ' ',
          choice.multiprocessors.value_or(-1), ' ', choice.code.value_or(""), '\n', choice.gpu);
  // The bits of a positive number sort as the number does.
  return {hash_of(series).substr(0, kDigits), std::bit_cast<Count>(time)};
}

void FastestRows::offer(std::string_view owner, std::string_view series, Count order,
                        Count revision, Count written_at, const std::function<RecordRow()>& copy) {
  name_.assign(series).append(owner);
  auto& [fastest, latest] = series_[name_];
  // One import writes all of its rows at one time, and any of them stands for the rest.
  if (latest.revision == 0 || written_at > latest.written_at) latest = copy();
  const std::pair place(order, -revision);
  if (std::ssize(fastest) == most_ && place > fastest.rbegin()->first) return;
  fastest.emplace(place, copy());
  if (std::ssize(fastest) > most_) fastest.erase(std::prev(fastest.end()));
}

void FastestRows::move_to(std::deque<RecordRow>& rows) && {
  for (auto& [name, series] : series_) {
    bool has_latest = false;
    for (auto& [place, row] : series.fastest) {
      has_latest |= row.written_at == series.latest.written_at;
      rows.push_back(std::move(row));
    }
    if (!has_latest) rows.push_back(std::move(series.latest));
  }
}

}  // namespace gpuprobe
