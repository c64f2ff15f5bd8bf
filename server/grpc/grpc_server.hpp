#pragma once

#include "io/file.hpp"
#include "server/call_threads.hpp"
#include "server/network.hpp"
#include "service/service.hpp"

namespace gpuprobe {

// Serves gpuprobe.v1, with gRPC's health and reflection. The service and the threads must outlive
// it. Its destructor finishes the calls in flight.
class GrpcServer {
 public:
  // Serves the connections that it is given, all as this caller. Null if it cannot start.
  static std::unique_ptr<GrpcServer> for_caller(Caller caller, Service& service,
                                                CallThreads& threads);
  // Listens on HOST:PORT, where every call needs one of the network's tokens.
  static Result<std::unique_ptr<GrpcServer>> on_tcp(const std::string& address,
                                                    const Network& network, Service& service,
                                                    CallThreads& threads);
  virtual ~GrpcServer() = default;

  virtual void adopt(Descriptor connection) = 0;
  // Whether no call is in flight. A call can outlast its connection.
  virtual bool is_idle() const = 0;
};

}  // namespace gpuprobe
