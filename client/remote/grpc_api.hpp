#pragma once

#include "client/remote/remote_api.hpp"

namespace gpuprobe {

// A daemon over TCP, through gRPC's own library. That does not survive fork(): in the child of a
// process that has used it, every call fails at once.
class GrpcApi : public RemoteApi {
 public:
  explicit GrpcApi(Endpoint endpoint);
  ~GrpcApi() override;

  // Ends the calls in flight, and refuses later ones.
  void cancel();

 private:
  struct Link;

  Reply exchange(const std::string& path, std::string_view request,
                 Clock::time_point deadline) override;

  std::unique_ptr<Link> link_;
};

}  // namespace gpuprobe
