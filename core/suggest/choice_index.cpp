#include "core/suggest/choice_index.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/hash.hpp"
#include "core/base/numbers.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// A choice names either a whole architecture or one model.
bool is_own(std::optional<ComputeCapability> architecture, bool same_model, const Profile& gpu) {
  return architecture ? architecture == gpu.compute_capability : same_model;
}

// All that decides how a choice ranks on a GPU, other than its time.
auto group_key(const Choice& choice) {
  return std::tuple(std::string_view(choice.gpu), choice.size_class, choice.kind,
                    choice.earlier_build, choice.dimensions,
                    choice.compute_capability.value_or(ComputeCapability{}).sm(),
                    choice.multiprocessors);
}

double ranked_time(const Choice& choice) {
  return choice.kind == ChoiceKind::kPinned ? 0 : choice.time_ms.value_or(HUGE_VAL);
}

bool covers_size(const Choice& choice, std::optional<Count> size_class) {
  return !choice.size_class || choice.size_class == size_class;
}

// How far a choice's GPU and size are from those asked about. Twice the size or twice the
// multiprocessors counts as one, each generation as four, and an unknown generation as eight.
double distance_to(const Choice& choice, const Profile& gpu, bool own,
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
    total += std::abs(std::log2(static_cast<double>(choice.multiprocessors.value()) /
                                static_cast<double>(*gpu.multiprocessors)));
  }
  return total;
}

}  // namespace

ChoiceIndex::ChoiceIndex(std::span<const Choice> choices) {
  std::map<decltype(group_key(choices[0])), std::size_t> places;
  for (const Choice& choice : choices) {
    const auto [place, is_new] = places.try_emplace(group_key(choice), groups_.size());
    if (is_new) groups_.push_back({model_key(choice.gpu), parse_compute_capability(choice.gpu)});
    groups_[place->second].choices.push_back(&choice);
  }
  // Ties go to the later choice, which is the caller's own where a published one equals it.
  std::vector<std::pair<double, const Choice*>> timed;
  for (Group& group : groups_) {
    timed.clear();
    for (const Choice* choice : group.choices) timed.emplace_back(-ranked_time(*choice), choice);
    std::sort(timed.begin(), timed.end(), std::greater{});
    for (std::size_t i = 0; i < timed.size(); ++i) group.choices[i] = timed[i].second;
  }
}

std::vector<RankedGroup> ChoiceIndex::rank(const Profile& gpu,
                                           std::optional<Count> size_class) const {
  using Order = std::tuple<Basis, bool, double, bool, bool, double>;
  std::vector<std::pair<Order, const Group*>> ordered;
  const std::string key = model_key(reported_name(gpu));
  for (const Group& group : groups_) {
    const Choice& best = *group.choices.front();
    if (best.kind == ChoiceKind::kBad) continue;
    const bool same_model = group.model == key;
    const bool own = is_own(group.architecture, same_model, gpu);
    const bool pinned = best.kind == ChoiceKind::kPinned;
    // A pin holds only for its size. With no size asked for, a measurement of any size will do.
    const bool exact = own && (covers_size(best, size_class) || (!size_class && !pinned));
    if (pinned && !exact) continue;
    const Basis basis = !exact || best.earlier_build == true ? Basis::kTransferred
                        : pinned                             ? Basis::kPinned
                                                             : Basis::kMeasured;
    ordered.emplace_back(Order{basis, !pinned, distance_to(best, gpu, own, size_class), !same_model,
                               !best.size_class, ranked_time(best)},
                         &group);
  }
  std::sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first, b.second->choices[0]) < std::tie(b.first, a.second->choices[0]);
  });
  std::vector<RankedGroup> ranked;
  for (const auto& [order, group] : ordered)
    ranked.push_back({group->choices, std::get<Basis>(order)});
  return ranked;
}

std::vector<const Choice*> ChoiceIndex::bans(const Profile& gpu,
                                             std::optional<Count> size_class) const {
  std::vector<const Choice*> found;
  const std::string key = model_key(reported_name(gpu));
  for (const Group& group : groups_) {
    const Choice& first = *group.choices.front();
    if (first.kind == ChoiceKind::kBad && (!size_class || covers_size(first, size_class)) &&
        is_own(group.architecture, group.model == key, gpu)) {
      found.insert(found.end(), group.choices.begin(), group.choices.end());
    }
  }
  return found;
}

std::optional<std::string> code_of(const Spec& spec) {
  std::string ids = spec.kernel.source_hash.value_or("");
  for (const Kernel& image : spec.kernel.images) ids += image.id;
  for (const OtherKernel& other : spec.other_kernels) {
    for (const Kernel& image : other.kernel.images) ids += image.id;
  }
  return ids.empty() ? std::nullopt : std::optional(hash_of(ids));
}

}  // namespace gpuprobe
