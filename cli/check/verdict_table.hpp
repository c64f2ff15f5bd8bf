#pragma once

#include <unordered_map>

#include "cli/check/question.hpp"

namespace gpuprobe {

// Kernels by GPU, where kernels with equal answers share a row and such GPUs share a column.
class VerdictTable {
 public:
  explicit VerdictTable(std::span<const Profile> gpus) : gpus_(gpus) {}

  void add(const std::string& label, std::span<const Answer> answers);
  // The worst rows first. With `everything`, each kernel has a line; else the rows are limited.
  std::string text(bool everything) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::vector<std::string> labels;
    int badness = 0;
  };

  // Lists of GPUs whose answers are all the same.
  std::vector<std::vector<std::size_t>> columns() const;

  std::span<const Profile> gpus_;
  std::vector<Row> rows_;
  // By their joined cells.
  std::unordered_map<std::string, std::size_t> positions_;
};

// "a, b and 3 more", naming at most `most`.
std::string some_of(std::span<const std::string> names, std::size_t most);

}  // namespace gpuprobe
