#pragma once

#include <array>
#include <span>

#include "core/explain/diagnoses.hpp"

namespace gpuprobe {

// When an error arises.
enum class Moment {
  // The launch is refused, and the program can go on.
  kLaunch,
  // A running kernel faults, and every later call in its context returns the error.
  kFault,
  kOther,
};

// One of CUDA's errors. The runtime and the driver give it the same number.
struct CudaError {
  int number;
  // Its number before CUDA 10.1, if that was another.
  int old_number;
  std::string_view name;
  // Its other names and its messages, separated by "|".
  std::string_view phrases;
  Moment moment;
  // It has one kind of cause.
  bool decides;
  // Likeliest first, then nulls.
  std::array<const Diagnosis*, 8> diagnoses;
  // Messages that other software prints too. They are certain only beside a word of CUDA's.
  std::string_view common_phrases;

  bool has_kind(FindingKind kind) const;
};

std::span<const CudaError> cuda_errors();

// Null for an error that gpuprobe knows nothing about.
const CudaError* find_cuda_error(long long number);

}  // namespace gpuprobe
