#pragma once

#include "service/api.hpp"

namespace gpuprobe {

// The service as a program that is about to launch needs it: a short deadline, and after one
// time-out no more waiting for a few seconds. One for the process.
Api& launch_service();

}  // namespace gpuprobe
