#include "core/suggest/choices.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/numbers.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// How choices' GPUs compare with one GPU. Thousands in a row name the same, so the last is kept.
class GpuMatcher {
 public:
  struct Match {
    bool model = false;
    // Its model, or its whole architecture.
    bool own = false;
  };

  explicit GpuMatcher(const Profile& gpu) : gpu_(gpu) {}

  Match operator()(const Choice& choice) {
    if (last_ != nullptr && *last_ == choice.gpu) return match_;
    if (last_ == nullptr) key_ = model_key(gpu_.name);
    last_ = &choice.gpu;
    const std::optional<ComputeCapability> architecture = parse_compute_capability(choice.gpu);
    match_.model = model_key(choice.gpu) == key_;
    match_.own = architecture ? architecture == gpu_.compute_capability : match_.model;
    return match_;
  }

 private:
  const Profile& gpu_;
  std::string key_;
  const std::string* last_ = nullptr;
  Match match_;
};

bool fits_size(const Choice& choice, std::optional<Count> size_class) {
  return !choice.size_class || choice.size_class == size_class;
}

// In doublings of size. Another generation counts as four, and an unknown one as eight.
double distance(const Choice& choice, const Profile& gpu, bool own,
                std::optional<Count> size_class) {
  double total = 0;
  if (choice.size_class) {
    // With no size to go by, the largest measured is the least noisy.
    total += std::abs(static_cast<double>(*choice.size_class - size_class.value_or(64)));
  }
  if (own) return total;
  if (!choice.compute_capability || !gpu.compute_capability) return total + 9;
  total += 1 + 4 * std::abs(choice.compute_capability->major - gpu.compute_capability->major) +
           (choice.compute_capability == gpu.compute_capability ? 0 : 1);
  if (choice.multiprocessors > 0 && gpu.multiprocessors) {
    total += std::abs(std::log2(static_cast<double>(*choice.multiprocessors) /
                                static_cast<double>(*gpu.multiprocessors)));
  }
  return total;
}

}  // namespace

bool is_for(const Choice& choice, const Profile& gpu) { return GpuMatcher(gpu)(choice).own; }

std::vector<RankedChoice> rank_choices(std::span<const Choice> choices, const Profile& gpu,
                                       std::optional<Count> size_class) {
  using Order = std::tuple<Basis, double, bool, bool, double>;
  std::vector<std::pair<Order, const Choice*>> ordered;
  GpuMatcher match(gpu);
  for (const Choice& choice : choices) {
    if (choice.kind == ChoiceKind::kBad) continue;
    const auto [model, own] = match(choice);
    const bool pinned = choice.kind == ChoiceKind::kPinned;
    // With no size asked for, any measurement on this GPU is its own. A pin holds only for its
    // size.
    const bool exact = own && (fits_size(choice, size_class) || (!size_class && !pinned));
    if (pinned && !exact) continue;
    const Basis basis = pinned ? Basis::kPinned : exact ? Basis::kMeasured : Basis::kTransferred;
    ordered.emplace_back(Order{basis, distance(choice, gpu, own, size_class), !model,
                               !choice.size_class, pinned ? 0 : choice.time_ms.value_or(HUGE_VAL)},
                         &choice);
  }
  // Ties go to the later choice, which is the caller's own where a published one equals it.
  std::sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first, b.second) < std::tie(b.first, a.second);
  });
  std::vector<RankedChoice> ranked;
  ranked.reserve(ordered.size());
  for (const auto& [order, choice] : ordered) ranked.push_back({choice, std::get<Basis>(order)});
  return ranked;
}

std::vector<const Choice*> bans_for(std::span<const Choice> choices, const Profile& gpu,
                                    std::optional<Count> size_class) {
  std::vector<const Choice*> bans;
  GpuMatcher match(gpu);
  for (const Choice& choice : choices) {
    if (choice.kind == ChoiceKind::kBad && (!size_class || fits_size(choice, size_class)) &&
        match(choice).own) {
      bans.push_back(&choice);
    }
  }
  return bans;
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

bool is_banned(std::span<const Choice* const> bans, const Values& values) {
  return std::any_of(bans.begin(), bans.end(), [&](const Choice* ban) {
    return std::includes(values.begin(), values.end(), ban->values.begin(), ban->values.end());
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
