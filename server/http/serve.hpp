#pragma once

#include "server/network.hpp"
#include "service/service.hpp"

namespace gpuprobe::http {

constexpr std::size_t kMostConnections = 512;

// Serves the dashboard, /api/<Method>, /metrics and /healthz until the result is destroyed.
// `address` is HOST:PORT, and has passed Network::admit; port 0 takes a free one.
// `shared_socket` is the socket of a daemon that serves every user, who then each get a link.
Result<std::shared_ptr<void>> serve(const std::string& address, const Network& network,
                                    const std::string& store, std::shared_ptr<Service> service,
                                    const std::string& shared_socket);

}  // namespace gpuprobe::http
