#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <span>
#include <unordered_map>

namespace gpuprobe {

// One value of a parameter.
struct Level {
  // As JSON spells it.
  std::string text;
  // Absent for a word or a list.
  std::optional<double> number;
};

struct Axis {
  std::string name;
  std::vector<Level> levels;
};

// The configurations that a search may try. Each is a level on every axis.
class SearchSpace {
 public:
  static constexpr std::size_t kMaxAxes = 64;
  static constexpr std::size_t kMaxCandidates = 2'000'000;
  using Levels = std::span<const std::uint32_t>;

  SearchSpace() = default;
  explicit SearchSpace(std::span<const std::string> names);

  // Takes a value for each axis and returns the candidate's index, the old one if it is known.
  Result<std::size_t> add(std::span<const Level> values);

  std::size_t size() const { return index_.size(); }
  const std::vector<Axis>& axes() const { return axes_; }
  Levels levels(std::size_t candidate) const {
    return Levels(levels_).subspan(candidate * axes_.size(), axes_.size());
  }
  const Level& value(std::size_t candidate, std::size_t axis) const {
    return axes_[axis].levels[levels(candidate)[axis]];
  }
  std::optional<std::size_t> find(Levels levels) const;
  // By the text of its value on each axis.
  std::optional<std::size_t> find(std::span<const std::string> texts) const;
  // "TILE=16 UNROLL=4", without the parameters that have only one value.
  std::string describe(std::size_t candidate) const;

 private:
  std::vector<Axis> axes_;
  std::vector<std::unordered_map<std::string, std::uint32_t>> level_by_text_;
  std::vector<std::uint32_t> levels_;
  // By a hash of the levels.
  std::unordered_multimap<std::size_t, std::size_t> index_;
};

}  // namespace gpuprobe
