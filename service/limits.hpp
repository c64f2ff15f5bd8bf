#pragma once

#include "core/base/footprint.hpp"
#include "core/rules/image.hpp"

// A short request can ask for much work, such as launches times GPUs. These refuse too much of it.
namespace gpuprobe {

// Refuses a large profile, since every result repeats its name and notes.
Result<> admit_size(const Profile& gpu);

Bytes footprint_of(Images images);

// For a method that goes through `kernels` bytes of images for each GPU.
Result<> admit_kernels_times_gpus(Bytes kernels, std::size_t gpus, Bytes limit = 2 * kGiB);

// Counts the work and the answer of one Check as it goes.
class CheckMeter {
 public:
  explicit CheckMeter(std::size_t gpus) : gpus_(static_cast<Count>(gpus)) {}

  Result<> before(const Launch& launch, Images images);
  Result<> after(const CheckResult& result);

 private:
  Count gpus_;
  Count steps_ = 0;
  Bytes answer_ = 0;
};

// For a method that ranks the stored choices for each GPU.
Result<> admit_choices_times_gpus(std::size_t choices, std::size_t gpus);

}  // namespace gpuprobe
