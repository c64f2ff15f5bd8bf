#pragma once

#include "core/base/try.hpp"
#include "io/launch_lines.hpp"

namespace gpuprobe {

inline Result<std::vector<LaunchLine>> read_launch_lines(const std::string& path) {
  const LaunchFile file = GPUPROBE_TRY(LaunchFile::open(path));
  std::vector<LaunchLine> lines;
  for (const LaunchFile::Part& part : file.parts(2))
    GPUPROBE_TRY(file.read(part, [&](LaunchLine&& line) { lines.push_back(std::move(line)); }));
  return lines;
}

}  // namespace gpuprobe
