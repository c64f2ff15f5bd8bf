#pragma once

#include <array>
#include <atomic>

#include "client/remote/remote_api.hpp"

namespace gpuprobe {

// A daemon on a Unix socket. It speaks gRPC through nghttp2 on the caller's own thread. gRPC's
// library would start threads in the program, take milliseconds to connect, and break at a fork().
class SocketApi : public RemoteApi {
 public:
  using RemoteApi::RemoteApi;
  ~SocketApi() override;

 private:
  Reply exchange(const std::string& path, std::string_view request,
                 Clock::time_point deadline) override;

  // Connections that no call is using. They are taken without a lock, which a fork could leave
  // held.
  std::array<std::atomic<class Http2Connection*>, 8> idle_{};
};

}  // namespace gpuprobe
