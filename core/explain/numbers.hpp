#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

// A number in running text: "1024", "0xc400" or "4.17 KiB". The digits in "sm_86" are none.
struct LogNumber {
  Count value;
  // The text since the previous number.
  std::string_view before;
  // The text from its end.
  std::string_view rest;
};

std::vector<LogNumber> numbers_in(std::string_view text);

// The numbers that a log gives for a launch.
struct LaunchNumbers {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<Bytes> shared;
  // They are written as only a launch's are, so that "block size" cannot mean a tile.
  bool unmistakable = false;
};

// Reads "grid=(1, 2, 3), block=(4, 5, 6)", "block dims: 4x5x6", "<<<1, 2048, 0>>>" and the like.
LaunchNumbers launch_numbers_in(std::string_view text);

}  // namespace gpuprobe
