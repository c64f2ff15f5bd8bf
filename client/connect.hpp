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

// Chooses the store, once. Connects to nothing until the first call.
//
// In gpuprobe::gpuprobe (remote/connect.cpp): the daemon in GPUPROBE_ADDRESS; else the user's own
// daemon, if it runs; else the machine's, if there is one; else this process, on the user's
// database. In gpuprobe::offline (offline/connect.cpp): the exported file in GPUPROBE_PARAMS, if
// any.
std::shared_ptr<Api> connect(const ConnectOptions& options = {});

}  // namespace gpuprobe
