#include "io/user.hpp"

#include <pwd.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe {

std::string user_name(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : cat("uid:", uid);
}

std::string own_user_name() {
  const std::optional<std::string> typist =
      geteuid() == 0 ? environment("SUDO_USER") : std::nullopt;
  return typist ? *typist : user_name(geteuid());
}

}  // namespace gpuprobe
