#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/base/try.hpp"

// This is all in the header because it needs glibc 2.34. The client libraries start no programs,
// and so keep working with older versions.
namespace gpuprobe {

struct Spawn {
  static constexpr int kInherited = -1;
  static constexpr int kNothing = -2;

  // The program and its arguments. The program is looked up in PATH unless it has a slash.
  std::vector<std::string> command;
  // If set, this file is run instead, with the same arguments.
  std::string program;
  // The working folder. Empty means this process's own.
  std::string folder;
  // "NAME=value", on top of this process's environment.
  std::vector<std::string> variables;
  // The descriptors that become its standard input, output and error.
  std::array<int, 3> streams{kInherited, kInherited, kInherited};
  bool closes_other_descriptors = false;
  // POSIX_SPAWN_SETPGROUP makes it lead a new process group, and POSIX_SPAWN_SETSID a new session.
  int leads = 0;
};

// Starts a program, which the caller must wait for.
inline Result<pid_t> spawn(const Spawn& setup) {
  const auto pointers_to = [](const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
    return pointers;
  };
  std::vector<char*> arguments = pointers_to(setup.command);
  std::vector<char*> variables = pointers_to(setup.variables);
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, std::strcspn(*inherited, "=") + 1);
    const auto replaces = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::none_of(setup.variables.begin(), setup.variables.end(), replaces))
      variables.push_back(*inherited);
  }
  arguments.push_back(nullptr);
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < std::ssize(setup.streams); ++stream) {
    const int source = setup.streams[stream];
    if (source >= 0) posix_spawn_file_actions_adddup2(&actions, source, stream);
  }
  // These come second, as a source above may have one of their numbers.
  for (int stream = 0; stream < std::ssize(setup.streams); ++stream) {
    if (setup.streams[stream] == Spawn::kNothing)
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  if (setup.closes_other_descriptors)
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!setup.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, setup.folder.c_str());

  // gRPC ignores SIGPIPE, and the child would inherit that.
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, static_cast<short>(POSIX_SPAWN_SETSIGDEF | setup.leads));

  const std::string& program = setup.program.empty() ? setup.command[0] : setup.program;
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, &attributes, arguments.data(),
                                 variables.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return child;
  return invalid("cannot run ", quoted(setup.command[0]), ": ", std::strerror(error));
}

}  // namespace gpuprobe
