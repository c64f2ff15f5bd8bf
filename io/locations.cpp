#include "io/locations.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"

namespace gpuprobe {
namespace {

std::string home_folder() {
  if (const auto home = environment("HOME")) return *home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "/nonexistent";
}

// `folder` ends with a slash.
std::string for_this_host(const std::string& folder, const std::string& name) {
  if (sharing_of(folder) == Sharing::kOneHost) return folder + name;
  return cat(folder, "hosts/", host_label(), '/', name);
}

}  // namespace

std::string state_path(const std::string& name) {
  if (const auto home = environment("GPUPROBE_HOME")) return cat(*home, '/', name);
  const auto state = environment("XDG_STATE_HOME");
  return cat(state ? *state : home_folder() + "/.local/state", "/gpuprobe/", name);
}

std::string host_state_path(const std::string& name) { return for_this_host(state_path(""), name); }

std::string cache_path(const std::string& name) {
  if (environment("GPUPROBE_HOME")) return state_path(name);
  const auto cache = environment("XDG_CACHE_HOME");
  return cat(cache ? *cache : home_folder() + "/.cache", "/gpuprobe/", name);
}

std::string runtime_path(const std::string& name) {
  const auto runtime = environment("XDG_RUNTIME_DIR");
  if (!runtime || environment("GPUPROBE_HOME")) return host_state_path(name);
  return for_this_host(cat(*runtime, "/gpuprobe/"), name);
}

Result<> make_folder_for(const std::string& path, unsigned mode) {
  for (std::size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    const std::string folder = path.substr(0, end);
    if (access(folder.c_str(), F_OK) != 0 && mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) {
      return system_error(cat("cannot create ", folder));
    }
  }
  return {};
}

}  // namespace gpuprobe
