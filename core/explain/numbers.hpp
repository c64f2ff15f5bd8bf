#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

// A number in running text: "1024", "0xc400" or "4.17 KiB". The digits in "sm_86" are not a number.
struct LogNumber {
  Count value;
  // The text since the previous number.
  std::string_view before;
  // The text from its end.
  std::string_view rest;

  // As the 2024 of "2024-08-06", or the 14 of "14:43:55".
  bool is_part_of_a_time() const;
};

std::vector<LogNumber> numbers_in(std::string_view text);

// The figures of a message, from the text after its phrase. On later lines, which may belong to
// other messages, a number counts only with a label such as "Required:" or a unit.
std::vector<Count> figures_in(std::string_view text);

// The version after the first `label` in `text`, as 84 for "8.4".
std::optional<Count> version_after(std::string_view text, std::string_view label);

// The numbers that a log gives for a launch.
struct LaunchNumbers {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<Bytes> shared;
  // They are surely a launch's. A lone "block size", for example, may be a tile's.
  bool unmistakable = false;
};

// Reads "grid=(1, 2, 3), block=(4, 5, 6)", "block dims: 4x5x6", "<<<1, 2048, 0>>>" and the like.
LaunchNumbers launch_numbers_in(std::string_view text);

}  // namespace gpuprobe
