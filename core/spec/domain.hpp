#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>

namespace gpuprobe {

// The values that one parameter takes, in rising order.
class Domain {
 public:
  static constexpr std::size_t kLongestList = 4096;

  static Result<Domain> of(const Parameter& parameter);

  Count size() const { return size_; }
  std::int64_t operator[](Count index) const {
    return listed_.empty() ? first_ + index * step_ : listed_[index];
  }
  std::optional<Count> index_of(std::int64_t value) const;

  // Empty for an evenly spaced range.
  const std::vector<std::int64_t>& listed() const { return listed_; }
  std::int64_t step() const { return step_; }
  // "1280 to 8192 in steps of 128", "1, 2, 4".
  std::string text() const;

 private:
  std::vector<std::int64_t> listed_;
  std::int64_t first_ = 0;
  std::int64_t step_ = 1;
  Count size_ = 0;
};

}  // namespace gpuprobe
