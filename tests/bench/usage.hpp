#pragma once

#include <unistd.h>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {

// Numbered from 1, as in proc(5).
inline double stat_field(pid_t pid, int number) {
  const std::string stat = must(read_file(cat("/proc/", pid, "/stat"), kMiB));
  return std::stod(std::string(split(stat, ' ').at(number - 1)));
}

inline double resident_mib(pid_t pid) { return stat_field(pid, 24) * getpagesize() / kMiB; }
inline double cpu_seconds(pid_t pid) {
  return (stat_field(pid, 14) + stat_field(pid, 15)) / sysconf(_SC_CLK_TCK);
}

}  // namespace gpuprobe::testing
