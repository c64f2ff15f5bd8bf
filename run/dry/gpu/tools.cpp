#include "run/dry/gpu/tools.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "io/spawn.hpp"

namespace gpuprobe::dry {

std::string output_of(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor reading(ends[0]);
  const Result<pid_t> child = spawn({.command = std::move(command),
                                     .variables = {"LD_AUDIT=", "LD_PRELOAD="},
                                     .streams = {Spawn::kNothing, ends[1], ends[1]}});
  close(ends[1]);
  if (!child) return child.error().message;
  const Result<std::string> output = read_file(cat("/proc/self/fd/", reading.get()), 16 * kMiB);
  waitpid(*child, nullptr, 0);
  return output ? *output : "";
}

}  // namespace gpuprobe::dry
