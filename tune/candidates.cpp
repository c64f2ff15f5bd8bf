#include "tune/candidates.hpp"

#include "core/base/try.hpp"
#include "core/search/features.hpp"
#include "core/spec/ranking.hpp"
#include "core/spec/trial.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {

std::optional<std::size_t> Candidates::find(const CompiledSpec& spec, const Values& values) const {
  const Result<Point> point = spec.point_of(values);
  if (!point) return std::nullopt;
  std::vector<std::string> texts;
  for (const std::int64_t value : *point) texts.push_back(cat(value));
  return space.find(texts);
}

Result<Candidates> find_candidates(const CompiledSpec& spec, const Profile& gpu,
                                   std::span<const Choice* const> bans) {
  Candidates found{.space = SearchSpace(spec.names())};
  Trial trial(spec, gpu);
  const Bans banned(spec.names(), bans);
  Result<std::size_t> added;
  std::vector<Level> levels;
  const auto visit = [&](const Point& point, const Demand& demand) {
    const CheckResult verdict = trial.check(demand);
    const Finding* error = first_error(verdict);
    if (error != nullptr || banned.covers(point)) {
      ++found.dropped[error != nullptr ? error->code : "banned"];
      return true;
    }
    levels.clear();
    for (const std::int64_t value : point) levels.push_back({cat(value), double(value)});
    added = found.space.add(levels);
    found.points.push_back(point);
    if (trial.launch().block) found.blocks.push_back(*trial.launch().block);
    return static_cast<bool>(added);
  };
  GPUPROBE_TRY(GPUPROBE_TRY(Ranking::of(spec)).for_each(visit));
  GPUPROBE_TRY(added);
  if (found.blocks.empty()) found.blocks = conventional_blocks(found.space);
  return found;
}

}  // namespace gpuprobe
