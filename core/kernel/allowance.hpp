#pragma once

#include <atomic>
#include <gpuprobe/types/kernel.hpp>

#include "core/kernel/byte_source.hpp"

namespace gpuprobe {

// What reading one file may cost, by its size. All of its members and images draw on the same one,
// since limits that each had for itself would multiply. Thread-safe.
class Allowance {
 public:
  explicit Allowance(Offset file_size) : file_size_(file_size) {}

  // Bytes of an archive's members and of images.
  Result<> unpack(Offset bytes);
  // Memory that holds what was learned of kernels.
  Result<> describe(Offset bytes);
  Result<> describe(const Kernel& kernel);
  // Calls and variables that were followed from a kernel.
  Result<> follow(Offset steps);

  // Whether any of these has failed.
  bool spent() const { return spent_; }

 private:
  bool draw(std::atomic<Offset>& used, Offset amount, Offset base, Offset for_each_byte);

  Offset file_size_;
  std::atomic<Offset> unpacked_ = 0, described_ = 0, followed_ = 0;
  std::atomic<bool> spent_ = false;
};

}  // namespace gpuprobe
