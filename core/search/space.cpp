#include "core/search/space.hpp"

#include <algorithm>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

std::size_t hash_levels(SearchSpace::Levels levels) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(levels.data()), levels.size_bytes()});
}

}  // namespace

SearchSpace::SearchSpace(std::span<const std::string> names) : level_by_text_(names.size()) {
  for (const std::string& name : names) axes_.push_back({.name = name});
}

Result<std::size_t> SearchSpace::add(std::span<const Level> values) {
  if (axes_.size() > kMaxAxes) return too_large("more than ", kMaxAxes, " parameters");
  if (size() == kMaxCandidates) return too_large("more than ", kMaxCandidates, " configurations");
  std::array<std::uint32_t, kMaxAxes> buffer{};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    std::vector<Level>& known = axes_[axis].levels;
    const auto [entry, is_new] = level_by_text_[axis].try_emplace(values[axis].text, known.size());
    if (is_new) known.push_back(values[axis]);
    buffer[axis] = entry->second;
  }
  const Levels added(buffer.data(), axes_.size());
  if (const auto old = find(added)) return *old;
  levels_.insert(levels_.end(), added.begin(), added.end());
  return index_.emplace(hash_levels(added), size())->second;
}

std::optional<std::size_t> SearchSpace::find(Levels wanted) const {
  for (auto [entry, end] = index_.equal_range(hash_levels(wanted)); entry != end; ++entry) {
    if (std::ranges::equal(levels(entry->second), wanted)) return entry->second;
  }
  return std::nullopt;
}

std::optional<std::size_t> SearchSpace::find(std::span<const std::string> texts) const {
  std::vector<std::uint32_t> wanted;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto level = level_by_text_[axis].find(texts[axis]);
    if (level == level_by_text_[axis].end()) return std::nullopt;
    wanted.push_back(level->second);
  }
  return find(wanted);
}

std::string SearchSpace::describe(std::size_t candidate) const {
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].levels.size() > 1 || size() == 1)
      parts.push_back(cat(axes_[axis].name, '=', value(candidate, axis).text));
  }
  return join(parts, " ");
}

}  // namespace gpuprobe
