#include "io/spawn.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

// glibc has one action for this only from 2.34.
void close_other_descriptors(posix_spawn_file_actions_t& actions) {
  DIR* open_files = opendir("/proc/self/fd");
  if (open_files == nullptr) return;
  while (const dirent* entry = readdir(open_files)) {
    const int descriptor = std::atoi(entry->d_name);
    if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(&actions, descriptor);
  }
  closedir(open_files);
}

}  // namespace

Result<pid_t> spawn(const Spawn& setup) {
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
  if (setup.closes_other_descriptors) close_other_descriptors(actions);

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
  // Linux reports a folder as a lack of permission.
  std::error_code ignored;
  const bool folder = error == EACCES && std::filesystem::is_directory(program, ignored);
  return invalid("cannot run ", quoted(setup.command[0]), ": ",
                 folder ? "it is a folder" : std::strerror(error));
}

}  // namespace gpuprobe
