#pragma once

#include <array>
#include <span>

#include "core/explain/diagnoses.hpp"

namespace gpuprobe {

// What the user of one framework can change to get past a failure.
struct FrameworkSetting {
  // The phrases that show the framework in a log, separated by "|".
  std::string_view framework;
  // The failures that it helps with, followed by nulls.
  std::array<const Diagnosis*, 4> diagnoses;
  // {sm} stands for the GPU's "86", {cc} for "8.6", {kokkos} for "AMPERE86", and {wheel} for the
  // advice on which PyTorch wheel to install.
  std::string_view fix;
  // Where the setting is documented.
  std::string_view source;
};

// A framework comes before those that it is built on.
std::span<const FrameworkSetting> framework_settings();

// Every value of FrameworkSetting::framework, once.
std::span<const std::string_view> frameworks();

}  // namespace gpuprobe
