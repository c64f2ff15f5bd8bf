#pragma once

#include <spawn.h>

#include <array>
#include <string>
#include <vector>

#include "core/base/try.hpp"

namespace gpuprobe {

struct Spawn {
  static constexpr int kInherited = -1;
  static constexpr int kNothing = -2;

  // The program and its arguments. The program is looked up in PATH unless it has a slash.
  std::vector<std::string> command;
  // If set, this file is run instead, with the same arguments.
  std::string program;
  // "NAME=value", on top of this process's environment.
  std::vector<std::string> variables;
  // The descriptors that become its standard input, output and error.
  std::array<int, 3> streams{kInherited, kInherited, kInherited};
  bool closes_other_descriptors = false;
  // POSIX_SPAWN_SETPGROUP makes it lead a new process group, and POSIX_SPAWN_SETSID a new session.
  int leads = 0;
};

// Starts a program, which the caller must wait for.
Result<pid_t> spawn(const Spawn& setup);

}  // namespace gpuprobe
