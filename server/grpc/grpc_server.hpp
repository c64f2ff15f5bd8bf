#pragma once

#include "io/file.hpp"
#include "server/network.hpp"
#include "service/service.hpp"

namespace gpuprobe {

// Serves gpuprobe.v1, with health and reflection, on connections that all come from one caller.
class CallerServer {
 public:
  static std::unique_ptr<CallerServer> start(Caller caller, std::shared_ptr<Service> service);
  // Finishes the calls in flight.
  virtual ~CallerServer() = default;

  virtual void adopt(Descriptor connection) = 0;
};

// The same on TCP, until the result is destroyed. Every call needs one of the network's tokens.
Result<std::shared_ptr<void>> serve_grpc_on_tcp(const std::string& address, const Network& network,
                                                std::shared_ptr<Service> service);

}  // namespace gpuprobe
