#pragma once

#include "core/search/space.hpp"

namespace gpuprobe {

// How the search sees a candidate: numbers whose differences, capped at 1, say how unlike two
// candidates are. One parameter gives several, since speed can follow its size, its exact value or
// its being a power of two.
class Features {
 public:
  // `blocks` has each candidate's thread block, or is empty. `space` must outlive this.
  Features(const SearchSpace& space, std::span<const Dim3> blocks);

  // How much each feature is expected to matter before anything is measured.
  const std::vector<double>& weights() const { return weights_; }
  std::vector<float> of(std::size_t candidate) const;

  // What is usually true of GPU kernels, in standard deviations of speed. Measurements outweigh it.
  float promise(std::size_t candidate) const { return promise_[candidate]; }

 private:
  struct Column {
    // Absent when `values` has one entry for each candidate, and not for each level.
    std::optional<std::size_t> axis;
    std::vector<float> values;
  };

  void add(std::optional<std::size_t> axis, std::vector<float> values, double weight);
  void add_scaled(std::optional<std::size_t> axis, std::vector<float> values, double weight);
  void add_axis(std::size_t axis, std::vector<float>& log_product);
  void add_blocks(std::span<const Dim3> blocks, std::vector<float>& log_product);

  const SearchSpace& space_;
  std::vector<Column> columns_;
  std::vector<double> weights_;
  std::vector<float> promise_;
};

// The blocks of a space that names them as Kernel Tuner does: block_size_x, _y and _z.
std::vector<Dim3> conventional_blocks(const SearchSpace& space);

}  // namespace gpuprobe
