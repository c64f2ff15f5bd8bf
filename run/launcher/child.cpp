#include "run/launcher/child.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "io/file.hpp"

namespace gpuprobe {
namespace {

constexpr std::array kForwarded{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

std::atomic<pid_t> child;
// One that came before there was a child to take it.
std::atomic<int> early_signal;

void forward(int signal, siginfo_t* info, void*) {
  if (child == 0) early_signal = signal;
  // The terminal signals the whole process group, so the child has that one already.
  if (child > 0 && info->si_code != SI_KERNEL) kill(child, signal);
}

// Forwards signals for as long as it lives. Those that are ignored, as under nohup, stay so.
class Forwarding {
 public:
  Forwarding() {
    struct sigaction action {};
    action.sa_sigaction = forward;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t i = 0; i < kForwarded.size(); ++i) {
      sigaction(kForwarded[i], nullptr, &earlier_[i]);
      if (earlier_[i].sa_handler != SIG_IGN) sigaction(kForwarded[i], &action, nullptr);
    }
  }
  Forwarding(const Forwarding&) = delete;
  ~Forwarding() {
    for (std::size_t i = 0; i < kForwarded.size(); ++i)
      sigaction(kForwarded[i], &earlier_[i], nullptr);
    child = 0;
  }

 private:
  std::array<struct sigaction, kForwarded.size()> earlier_{};
};

// What a shell would have made of a first word that cannot be started.
std::string advice_on(const std::string& word) {
  const bool is_here = access(word.c_str(), F_OK) == 0;
  if (is_here && word.ends_with(".py")) return cat("; write python ", word);
  if (is_here) return word.find('/') == std::string::npos ? cat("; write ./", word) : "";
  if (word.find(' ') != std::string::npos) return "; leave out the quotes, or use sh -c";
  return word.find('=') != std::string::npos ? "; set variables before gpuprobe, or use env" : "";
}

}  // namespace

Result<pid_t> spawn_command(const Spawn& setup) {
  const Result<pid_t> started = spawn(setup);
  if (started) return started;
  return invalid(started.error().message, advice_on(setup.command[0]));
}

Result<int> run_child(std::span<const std::string> command,
                      const std::map<std::string, std::string>& variables) {
  Spawn setup{.command = {command.begin(), command.end()}};
  for (const auto& [name, value] : variables) setup.variables.push_back(cat(name, '=', value));
  const Forwarding forwarding;
  const pid_t id = GPUPROBE_TRY(spawn_command(setup));
  child = id;
  if (const int signal = early_signal.exchange(0)) kill(id, signal);
  int status = 0;
  while (waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) return system_error(cat("cannot wait for ", quoted(command[0])));
  }
  return status;
}

int exit_code_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void repeat_signal_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return;
  std::fflush(nullptr);
  // The command's core file must not be overwritten.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(wait_status), SIG_DFL);
  std::raise(WTERMSIG(wait_status));
}

}  // namespace gpuprobe
