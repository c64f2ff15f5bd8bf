#pragma once

#include "service/api.hpp"

namespace gpuprobe {

// The process's connection for bind() and refresh(). A call waits at most half a second. After one
// has timed out, calls fail at once for five seconds, so that a hung daemon does not delay each
// kernel.
Api& launch_service();

}  // namespace gpuprobe
