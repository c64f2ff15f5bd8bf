#pragma once

#include <sys/types.h>

#include <chrono>

#include "io/file.hpp"

namespace gpuprobe {

// From here on, Ctrl-C, SIGTERM and SIGHUP end a Child's wait and not the program.
void catch_interruptions();
bool interrupted();

// A program in a process group of its own. The whole group is killed with this object, so nothing
// that a candidate started goes on using the GPU. Not thread-safe.
class Child {
 public:
  struct Setup {
    std::vector<std::string> command;
    // Empty for this process's own.
    std::string folder;
    // "NAME=value", on top of this process's environment.
    std::vector<std::string> variables;
    // A file for its standard input. Without one it reads what send_line() sends.
    std::string input;
  };
  // What the child did while it was waited for.
  enum class Event { kLine, kEnded, kTimedOut, kInterrupted };

  static Result<Child> start(const Setup& setup);
  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  ~Child();

  // To its standard input. A child that has gone shows at the next wait.
  void send_line(std::string_view line);
  // These keep the last 64 MiB of standard output, and the last 64 KiB of standard error.
  Event wait_for_line(double seconds);
  Event wait_for_end(double seconds);

  std::string take_line();
  const std::string& output() const { return output_; }
  const std::string& errors() const { return errors_; }
  // After kEnded: the shell, or the loader, could not find or run what it was asked to.
  bool could_not_start() const { return exit_code_ == 126 || exit_code_ == 127; }
  // After kEnded: absent for exit code 0, else how it ended, with its last words.
  std::optional<std::string> failure() const;

 private:
  Child() = default;
  Event wait(double seconds, bool for_line);
  bool has_ended();

  pid_t pid_ = 0;
  int signal_ = 0;
  int exit_code_ = 0;
  // A socket that is its standard input; pipes for the rest.
  Descriptor input_;
  std::array<Descriptor, 2> streams_;
  std::string output_;
  std::string errors_;
};

}  // namespace gpuprobe
