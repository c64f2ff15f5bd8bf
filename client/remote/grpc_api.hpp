#pragma once

#include "client/remote/remote_api.hpp"

namespace gpuprobe {

// Carries encoded calls to one daemon through gRPC's own library. Thread-safe.
class TcpChannel {
 public:
  virtual ~TcpChannel() = default;
  virtual Reply exchange(const std::string& path, std::string_view request,
                         RemoteApi::Clock::time_point deadline) = 0;
  virtual void cancel() = 0;
};

// The programs link tcp/grpc_channel.cpp for this. The client library links tcp/load_module.cpp,
// which loads that same code at the first call.
std::unique_ptr<TcpChannel> make_tcp_channel(const Endpoint& endpoint);

// A daemon over TCP. gRPC's library does not survive fork(): in the child of a process that has
// used it, every call fails at once.
class GrpcApi : public RemoteApi {
 public:
  using RemoteApi::RemoteApi;

  // Ends the calls in flight, and refuses later ones.
  void cancel() { channel_->cancel(); }

 private:
  Reply exchange(const std::string& path, std::string_view request,
                 Clock::time_point deadline) override {
    return channel_->exchange(path, request, deadline);
  }

  const std::unique_ptr<TcpChannel> channel_ = make_tcp_channel(endpoint());
};

}  // namespace gpuprobe
