#pragma once

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// What an image was compiled for: "sm_90a" or "compute_100f".
struct Target {
  ImageKind kind = ImageKind::kCubin;
  int sm = 0;
  // 'a' for exactly this architecture, 'f' for its family, or 0.
  char suffix = 0;

  ComputeCapability capability() const { return {sm / 10, sm % 10}; }
  friend bool operator==(const Target&, const Target&) = default;
};

std::optional<Target> parse_target(std::string_view text);
std::string to_text(const Target& target);

// Sorts the names of targets, cubins first and oldest first, and drops repeats.
void sort_targets(std::vector<std::string>& names);

}  // namespace gpuprobe
