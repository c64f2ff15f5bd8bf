#include "core/search/features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/numbers.hpp"
#include "core/device/architecture.hpp"

namespace gpuprobe {
namespace {

// How much each kind of feature is expected to matter.
constexpr double kSizeWeight = 0.5;
constexpr double kSwitchWeight = 0.45;
constexpr double kMethodWeight = 0.3;
constexpr double kPowerOfTwoWeight = 0.2;
constexpr double kExactValueWeight = 0.06;
constexpr double kProductWeight = 0.7;

// The rules of thumb, in standard deviations of speed: sizes are best as powers of two, and blocks
// as whole warps, with about 180 threads, and a warp wide so that their loads coalesce.
constexpr double kPowerOfTwoBonus = 2;
constexpr double kIdleLanePenalty = 4;
constexpr double kBestLogThreads = 7.5;
constexpr double kThreadsPenalty = 0.3;
constexpr double kNarrowPenalty = 0.4;
// Whether a small count, such as an unroll factor, is a power of two says little.
constexpr double kLogOfSmallCount = 4.5;

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5;
}

}  // namespace

Features::Features(const SearchSpace& space, std::span<const Dim3> blocks)
    : space_(space), promise_(space.size()) {
  std::vector<float> log_product(space.size());
  for (std::size_t axis = 0; axis < space.axes().size(); ++axis) add_axis(axis, log_product);
  add_scaled({}, log_product, kProductWeight);
  if (!blocks.empty()) add_blocks(blocks, log_product);
  const double mean = std::accumulate(promise_.begin(), promise_.end(), 0.0) / promise_.size();
  for (float& promise : promise_) promise -= mean;
}

void Features::add(std::optional<std::size_t> axis, std::vector<float> values, double weight) {
  if (std::ranges::count(values, values.front()) == std::ssize(values)) return;
  columns_.push_back({axis, std::move(values)});
  weights_.push_back(weight);
}

void Features::add_scaled(std::optional<std::size_t> axis, std::vector<float> values,
                          double weight) {
  const auto [least, most] = std::ranges::minmax(values);
  if (most - least < 1e-4f) return;
  for (float& value : values) value = (value - least) / (most - least);
  add(axis, std::move(values), weight);
}

void Features::add_axis(std::size_t axis, std::vector<float>& log_product) {
  const std::vector<Level>& levels = space_.axes()[axis].levels;
  const auto each = [&](auto function) {
    std::vector<float> values;
    for (const Level& level : levels) values.push_back(function(level));
    return values;
  };
  if (levels.size() < 2) return;
  const bool numeric =
      std::ranges::all_of(levels, [](const Level& l) { return l.number.has_value(); });
  const double least =
      numeric ? std::ranges::min(each([](const Level& l) { return *l.number; })) : 0;
  const bool is_size = least >= 1;
  // Small numbers from 0 are switches or name methods, and have no order.
  const bool ordered = numeric && (is_size || levels.size() > 4);

  add(axis, each([&](const Level& l) { return &l - levels.data(); }),
      levels.size() == 2 ? kSwitchWeight
      : ordered          ? kExactValueWeight
                         : kMethodWeight);
  if (!ordered) return;
  const auto logs = each([&](const Level& l) {
    return std::log2(is_size ? *l.number : std::max(*l.number - least, 0.0) + 1);
  });
  if (levels.size() > 2) add_scaled(axis, logs, kSizeWeight);
  if (!is_size) return;
  const auto powers = each([](const Level& l) { return is_power_of_two(*l.number); });
  const double bonus = std::ranges::max(logs) > kLogOfSmallCount ? kPowerOfTwoBonus : 0;
  add(axis, powers, kPowerOfTwoWeight);
  for (std::size_t i = 0; i < space_.size(); ++i) {
    log_product[i] += logs[space_.levels(i)[axis]];
    promise_[i] += bonus * powers[space_.levels(i)[axis]];
  }
}

void Features::add_blocks(std::span<const Dim3> blocks, std::vector<float>& log_product) {
  std::vector<float> log_threads;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Threads threads = volume(blocks[i]);
    log_threads.push_back(std::log2(threads));
    log_product[i] -= log_threads[i];
    const double idle_lanes = 1 - double(threads) / round_up(threads, kWarpSize);
    const double off = log_threads[i] - kBestLogThreads;
    const double narrow = std::max(0.0, std::log2(double{kWarpSize} / blocks[i].x));
    promise_[i] -=
        kIdleLanePenalty * idle_lanes + kThreadsPenalty * off * off + kNarrowPenalty * narrow;
  }
  add_scaled({}, std::move(log_threads), kSizeWeight);
  // What is left of the product is the work of one thread.
  add_scaled({}, log_product, kSizeWeight);
}

std::vector<float> Features::of(std::size_t candidate) const {
  std::vector<float> point(columns_.size());
  const SearchSpace::Levels levels = space_.levels(candidate);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    point[i] = column.values[column.axis ? levels[*column.axis] : candidate];
  }
  return point;
}

std::vector<Dim3> conventional_blocks(const SearchSpace& space) {
  constexpr std::array kNames{"block_size_x", "block_size_y", "block_size_z"};
  std::vector<Dim3> blocks;
  for (int side = 0; side < 3; ++side) {
    const auto axis = std::ranges::find(space.axes(), kNames[side], &Axis::name);
    if (axis == space.axes().end()) continue;
    blocks.resize(space.size());
    for (std::size_t i = 0; i < space.size(); ++i) {
      const double threads = space.value(i, axis - space.axes().begin()).number.value_or(0);
      if (threads < 1 || threads > kMaxThreadsPerBlock) return {};
      blocks[i][side] = static_cast<Count>(threads);
    }
  }
  return blocks;
}

}  // namespace gpuprobe
