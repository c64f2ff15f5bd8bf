#include "core/suggest/choices.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/device/facts.hpp"
#include "core/suggest/choice_index.hpp"

namespace gpuprobe {

bool is_for(const Choice& choice, const Profile& gpu) {
  const std::optional<ComputeCapability> architecture = parse_compute_capability(choice.gpu);
  return architecture ? architecture == gpu.compute_capability
                      : model_key(choice.gpu) == model_key(reported_name(gpu));
}

std::vector<RankedChoice> rank_choices(std::span<const Choice> choices, const Profile& gpu,
                                       std::optional<Count> size_class) {
  const ChoiceIndex index(choices);
  std::vector<RankedChoice> ranked;
  for (const RankedGroup& group : index.rank(gpu, size_class)) {
    for (const Choice* choice : group.choices) ranked.push_back({choice, group.basis});
  }
  return ranked;
}

std::vector<const Choice*> bans_for(std::span<const Choice> choices, const Profile& gpu,
                                    std::optional<Count> size_class) {
  return ChoiceIndex(choices).bans(gpu, size_class);
}

Bans::Bans(std::span<const std::string> names, std::span<const Choice* const> bans,
           const Values& implied) {
  for (const Choice* ban : bans) {
    Values values = ban->values;
    values.insert(implied.begin(), implied.end());
    std::vector<std::size_t> positions;
    std::vector<std::int64_t> point(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!values.contains(names[i])) continue;
      positions.push_back(i);
      point[i] = values[names[i]];
    }
    if (positions.size() == values.size()) by_positions_[positions].push_back(std::move(point));
  }
  for (auto& [positions, points] : by_positions_) std::ranges::sort(points);
}

Bans Bans::of_kernel(std::span<const Choice* const> bans) {
  const std::string names[] = {"block", "block_y", "block_z", "dynamic_shared"};
  return {names, bans, {{"block_y", 1}, {"block_z", 1}}};
}

bool Bans::covers(std::span<const std::int64_t> point) const {
  return std::ranges::any_of(by_positions_, [&](const auto& entry) {
    const auto before = [&](const auto& a, const auto& b) {
      for (const std::size_t i : entry.first) {
        if (i < point.size() && a[i] != b[i]) return a[i] < b[i];
      }
      return false;
    };
    return std::binary_search(entry.second.begin(), entry.second.end(), point, before);
  });
}

Dim3 block_of(const Values& values) {
  const auto value = [&](const char* name) {
    const auto found = values.find(name);
    return found == values.end() ? 1 : found->second;
  };
  return {value("block"), value("block_y"), value("block_z")};
}

Values values_of(const Dim3& block) {
  Values values{{"block", block.x}};
  if (block.y != 1) values["block_y"] = block.y;
  if (block.z != 1) values["block_z"] = block.z;
  return values;
}

}  // namespace gpuprobe
