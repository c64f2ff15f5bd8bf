#include "server/probe/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "core/base/try.hpp"
#include "cuda/devices.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "io/spawn.hpp"

namespace gpuprobe {
namespace {

using Clock = std::chrono::steady_clock;

Result<pid_t> start_probe(const Descriptor& output) {
  return spawn({.command = {"gpuprobed", "--probe-once"},
                .program = "/proc/self/exe",
                .streams = {Spawn::kInherited, output.get(), Spawn::kInherited},
                .closes_other_descriptors = true});
}

// Absent if the end was not reached in time.
std::optional<std::string> read_until(int fd, Clock::time_point deadline, int interrupt) {
  std::string text;
  std::array<pollfd, 2> watched{{{fd, POLLIN}, {interrupt, POLLIN}}};
  std::array<char, 16 * kKiB> chunk;
  while (Clock::now() < deadline && watched[1].revents == 0) {
    constexpr int kSliceMilliseconds = 200;
    if (poll(watched.data(), watched.size(), kSliceMilliseconds) <= 0 || watched[0].revents == 0)
      continue;
    const ssize_t got = read(fd, chunk.data(), chunk.size());
    if (got <= 0) return text;
    text.append(chunk.data(), got);
  }
  return std::nullopt;
}

// Gives a dying process half a second.
bool reap(pid_t child, int& status) {
  for (int tries = 0; tries < 100; ++tries) {
    if (waitpid(child, &status, WNOHANG) != 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace

Result<> print_probe() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Result<std::vector<Profile>> probed = probe_devices();
  DevicesResponse response;
  if (probed) {
    response.devices = *std::move(probed);
  } else {
    response.probe_error = probed.error().message;
  }
  return write_all(STDOUT_FILENO, to_json(response, JsonStyle::kBrief) + '\n');
}

Result<std::vector<Profile>> ProbeChild::probe(std::chrono::seconds timeout, int interrupt) {
  int status = 0;
  if (stuck_ != 0 && !reap(stuck_, status)) {
    return unavailable("the NVIDIA driver has not let go of an earlier probe");
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("cannot start the probe");
  const Descriptor input(ends[0]);
  const pid_t child = GPUPROBE_TRY(start_probe(Descriptor(ends[1])));
  const std::optional<std::string> output =
      read_until(input.get(), Clock::now() + timeout, interrupt);
  kill(child, SIGKILL);
  stuck_ = reap(child, status) ? 0 : child;
  if (!output)
    return unavailable("the NVIDIA driver did not answer in ", counted(timeout.count(), "second"));
  // A driver may print too, so the answer is the last line.
  const std::string_view text = trim(*output);
  Result<DevicesResponse> response = from_json<DevicesResponse>(text.substr(text.rfind('\n') + 1));
  if (!response) {
    return unavailable("the probe died inside the NVIDIA driver",
                       WIFSIGNALED(status) ? cat(" (", strsignal(WTERMSIG(status)), ')') : "");
  }
  if (response->probe_error) return unavailable(response->probe_error.value());
  return std::move(response->devices);
}

}  // namespace gpuprobe
