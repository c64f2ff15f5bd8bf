#pragma once

#include <gpuprobe/types/basic.hpp>

#include "io/locations.hpp"

// How `gpuprobe dashboard` learns where a daemon's dashboard is.
namespace gpuprobe {

struct DashboardLink {
  // The address with the token in its fragment, which browsers do not send.
  std::string url;
  std::string address;
  std::string token;
  // The daemon's process id, and the name that it gives in every answer.
  Count pid = 0;
  std::string store;
};
GPUPROBE_FIELDS(DashboardLink, url, address, token, pid, store)

// The file that holds the link for the daemon's own user. Nobody else can read it. The daemon keeps
// it locked, so a file that is not locked was left by a daemon that was killed.
inline std::string dashboard_link_path() { return runtime_path("dashboard.json"); }

// Beside a shared daemon's socket. Whoever connects is sent a link to their own records.
inline std::string dashboard_link_socket(const std::string& socket) { return socket + ".link"; }

}  // namespace gpuprobe
