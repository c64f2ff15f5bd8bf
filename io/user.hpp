#pragma once

#include <sys/types.h>

#include <string>

namespace gpuprobe {

// The user's login name, or "uid:1000" where there is none.
std::string user_name(uid_t uid);

// Who runs this process. Under sudo, that is the user who typed it.
std::string own_user_name();

}  // namespace gpuprobe
