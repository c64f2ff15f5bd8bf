#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "service/api.hpp"

namespace gpuprobe {

struct ConnectOptions {
  // Absent means the one that the environment gives.
  std::optional<std::string> address;
  std::chrono::milliseconds deadline = std::chrono::seconds(60);
  // Answer from the user's own database, whatever daemon there is.
  bool own_database = false;
};

// Chooses the store, but connects to nothing until the first call.
//
// gpuprobe::gpuprobe (remote/connect.cpp) takes the first of these: the daemon in GPUPROBE_ADDRESS,
// the user's own daemon, the machine's daemon, and the user's database, opened in this process.
// gpuprobe::offline (offline/connect.cpp) reads the exported file in GPUPROBE_PARAMS, if that is
// set.
std::shared_ptr<Api> connect(const ConnectOptions& options = {});

}  // namespace gpuprobe
