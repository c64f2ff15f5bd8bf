#include "tune/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/base/try.hpp"
#include "io/spawn.hpp"

namespace gpuprobe {
namespace {

constexpr std::array<std::size_t, 2> kKept{64 * kMiB, 64 * kKiB};
constexpr int kPollMs = 20;

volatile std::sig_atomic_t was_interrupted = 0;

// Returns whether there was anything to read.
bool read_some(Descriptor& stream, std::string& text, std::size_t kept) {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t count = stream ? read(stream.get(), buffer.data(), buffer.size()) : -1;
  if (count == 0) stream = Descriptor();
  if (count <= 0) return false;
  text.append(buffer.data(), count);
  if (text.size() > 2 * kept) text.erase(0, text.size() - kept);
  return true;
}

// posix_spawn can change folder only from glibc 2.29. The tuner has one thread, so it steps in and
// out.
Result<pid_t> spawn_in(const std::string& folder, const Spawn& setup) {
  if (folder.empty()) return spawn(setup);
  const Descriptor here(open(".", O_PATH | O_CLOEXEC));
  if (!here || chdir(folder.c_str()) != 0) return system_error(folder);
  Result<pid_t> child = spawn(setup);
  if (fchdir(here.get()) != 0) return system_error("cannot return to the working folder");
  return child;
}

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int) { was_interrupted = 1; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // nohup asks for it to be ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool interrupted() { return was_interrupted != 0; }

Result<Child> Child::start(const Setup& setup) {
  Child child;
  std::array<Descriptor, 3> theirs;
  for (int stream = 0; stream < 3; ++stream) {
    int ends[2];
    const int made = stream == 0 ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                 : pipe2(ends, O_CLOEXEC);
    if (made != 0) return system_error("cannot make a pipe");
    (stream == 0 ? child.input_ : child.streams_[stream - 1]) = Descriptor(ends[0]);
    theirs[stream] = Descriptor(ends[1]);
    if (stream > 0) fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }
  if (!setup.input.empty()) theirs[0] = Descriptor(open(setup.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!theirs[0]) return system_error(setup.input);
  child.pid_ = GPUPROBE_TRY(
      spawn_in(setup.folder, {.command = setup.command,
                              .variables = setup.variables,
                              .streams = {theirs[0].get(), theirs[1].get(), theirs[2].get()},
                              .leads = POSIX_SPAWN_SETPGROUP}));
  return child;
}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      input_(std::move(other.input_)),
      streams_(std::move(other.streams_)) {}

Child::~Child() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::send_line(std::string_view line) {
  const std::string whole = cat(line, '\n');
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = send(input_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

Child::Event Child::wait_for_line(double seconds) { return wait(seconds, true); }

Child::Event Child::wait_for_end(double seconds) {
  input_ = Descriptor();
  return wait(seconds, false);
}

// It is left a zombie, so that its id is still its own when the destructor kills the group.
bool Child::has_ended() {
  siginfo_t info{};
  waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
  (info.si_code == CLD_EXITED ? exit_code_ : signal_) = info.si_status;
  return info.si_pid != 0;
}

Child::Event Child::wait(double seconds, bool for_line) {
  // Time is counted in short steps, so that a spell of being suspended does not look like a hang.
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point last = Clock::now(); !interrupted();) {
    const bool ended = has_ended();
    const bool more_output = read_some(streams_[0], output_, kKept[0]);
    const bool more = read_some(streams_[1], errors_, kKept[1]) || more_output;
    if (for_line && output_.find('\n') != std::string::npos) return Event::kLine;
    if (ended && !more) return Event::kEnded;
    if (seconds < 0) return Event::kTimedOut;
    std::array<pollfd, 2> watched{{{streams_[0].get(), POLLIN}, {streams_[1].get(), POLLIN}}};
    if (!ended) poll(watched.data(), watched.size(), streams_[0] || streams_[1] ? kPollMs : 1);
    const Clock::time_point now = Clock::now();
    seconds -= std::min(std::chrono::duration<double>(now - std::exchange(last, now)).count(), 0.1);
  }
  return Event::kInterrupted;
}

std::string Child::take_line() {
  const std::size_t end = output_.find('\n');
  std::string line = output_.substr(0, end);
  output_.erase(0, end + 1);
  return line;
}

std::optional<std::string> Child::failure() const {
  if (signal_ == 0 && exit_code_ == 0) return std::nullopt;
  const std::string_view errors = trim(errors_);
  const std::string_view last_words = errors.substr(errors.rfind('\n') + 1);
  return cat(
      signal_ != 0 ? cat("crashed (", strsignal(signal_), ')') : cat("exit code ", exit_code_),
      last_words.empty() ? "" : cat(": ", quoted(last_words)));
}

}  // namespace gpuprobe
