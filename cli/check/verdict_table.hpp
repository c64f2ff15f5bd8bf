#pragma once

#include <functional>
#include <unordered_map>

#include "cli/check/gpu_result.hpp"

namespace gpuprobe {

// Counts names, and keeps the few that will be printed.
class Labels {
 public:
  // `make` gives the name, and is called only if it is kept.
  void add(const std::function<std::string()>& make, bool everything) {
    if (everything || kept_.size() < kFew) kept_.push_back(make());
    ++size_;
  }
  std::size_t size() const { return size_; }
  const std::vector<std::string>& kept() const { return kept_; }
  // As some_of().
  std::string some(std::size_t most) const;

  // Up to this many kernels or GPUs are each named.
  static constexpr std::size_t kFew = 4;

 private:
  std::vector<std::string> kept_;
  std::size_t size_ = 0;
};

// Kernels by GPU, where kernels with equal results share a row and such GPUs share a column.
class VerdictTable {
 public:
  // With `everything`, each kernel has a line; else the rows are limited.
  VerdictTable(std::span<const Profile> gpus, bool everything)
      : gpus_(gpus), everything_(everything) {}

  // `launched` says that the item had a block.
  void add(const std::function<std::string()>& label, std::span<const GpuResult> results,
           bool launched);
  // The worst rows first.
  std::string text() const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Labels labels;
    int badness = 0;
  };

  // Lists of GPUs whose results are all the same.
  std::vector<std::vector<std::size_t>> columns() const;

  std::span<const Profile> gpus_;
  bool everything_;
  std::vector<Row> rows_;
  // By their joined cells.
  std::unordered_map<std::string, std::size_t> positions_;
};

// "a, b and 3 more", naming at most `most`.
std::string some_of(std::span<const std::string> names, std::size_t most);

}  // namespace gpuprobe
