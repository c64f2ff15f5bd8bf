#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "io/file.hpp"

namespace gpuprobe::testing {
namespace {

std::vector<char*> pointers(const std::vector<std::string>& texts) {
  std::vector<char*> result;
  for (const std::string& text : texts) result.push_back(const_cast<char*>(text.c_str()));
  result.push_back(nullptr);
  return result;
}

int exit_status(int raw) { return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw); }

}  // namespace

Process::Process(const Arguments& command, const Environment& environment, std::string_view input) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(cat(name, '=', value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!name.starts_with("GPUPROBE_") && !environment.contains(name))
      variables.emplace_back(*entry);
  }
  const std::string in = input.empty() ? "/dev/null" : files_.write("in", input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
  // Made here, since under qemu-user posix_spawn returns before the child has opened anything.
  const std::string out = files_.write("out", ""), err = files_.write("err", "");
  posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_APPEND, 0);
  const int error = posix_spawnp(&pid_, command[0].c_str(), &actions, nullptr,
                                 pointers(command).data(), pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const {
  kill(pid_, number);
  // Its other threads go on for a moment after kill() returns.
  siginfo_t ignored{};
  if (number == SIGSTOP || number == SIGKILL)
    waitid(P_PID, pid_, &ignored, WEXITED | WNOWAIT | (number == SIGSTOP ? WSTOPPED : 0));
}

bool Process::running() {
  if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_) status_ = exit_status(raw);
  return !status_;
}

std::string Process::out() const { return must(read_file(files_.path("out"), kGiB)); }
std::string Process::err() const { return must(read_file(files_.path("err"), kGiB)); }

Outcome Process::wait() {
  if (int raw = 0; !status_ && waitpid(pid_, &raw, 0) == pid_) status_ = exit_status(raw);
  return {status_.value_or(-1), out(), err()};
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

Home::Home()
    : environment{{"GPUPROBE_HOME", path()},
                  {"LD_LIBRARY_PATH", build_path("stand-in")},
                  {"STAND_IN_SETTINGS", path("driver.txt")}} {
  plug_in_h100(0);
}

void Home::plug_in_h100(int count) { write("driver.txt", cat("gpus ", count, '\n')); }

Outcome Home::gpuprobe(Arguments arguments, std::string_view input) const {
  arguments.insert(arguments.begin(), build_path("bin/gpuprobe"));
  return run(arguments, environment, input);
}

std::unique_ptr<Process> Home::start_daemon(Arguments arguments) const {
  arguments.insert(arguments.begin(), build_path("bin/gpuprobed"));
  auto daemon = std::make_unique<Process>(arguments, environment);
  eventually(
      [&] { return !daemon->running() || daemon->err().find(" serves ") != std::string::npos; });
  if (!daemon->running()) throw std::runtime_error("the daemon did not start: " + daemon->err());
  return daemon;
}

}  // namespace gpuprobe::testing
