#pragma once

#include <gpuprobe/result.hpp>
#include <string>

// Where gpuprobe keeps things. GPUPROBE_HOME moves all of them into one folder.
namespace gpuprobe {

// The socket of a daemon that serves every user of the machine.
constexpr const char* kSystemSocket = "/run/gpuprobe/gpuprobe.sock";

// A file that lasts, under $XDG_STATE_HOME/gpuprobe.
std::string state_path(const std::string& name);
// The same, for a file that is about this host alone. If other hosts may share the folder, the file
// is in hosts/HOST there.
std::string host_state_path(const std::string& name);
// A file that can be made again, under $XDG_CACHE_HOME/gpuprobe.
std::string cache_path(const std::string& name);
// A file of the running daemon, under $XDG_RUNTIME_DIR/gpuprobe where there is one. Each host has
// its own.
std::string runtime_path(const std::string& name);

inline std::string database_path() { return state_path("gpuprobe.db"); }
inline std::string socket_path() { return runtime_path("gpuprobe.sock"); }

// Creates the missing folders above `path`, with these permissions.
Result<> make_folder_for(const std::string& path, unsigned mode);

}  // namespace gpuprobe
