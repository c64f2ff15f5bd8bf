#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "service/api.hpp"

namespace gpuprobe {

struct Endpoint {
  // "unix:PATH", a socket's path, or "HOST:PORT". Beyond loopback, TLS is always used.
  std::string address;
  std::optional<std::string> token_file;
  // The certificates to trust in place of the system's; with it, loopback uses TLS too.
  std::optional<std::string> authority_file;
  std::chrono::milliseconds deadline;
};

// A daemon. It reconnects by itself, in the child of a fork too.
class GrpcApi : public Api {
 public:
  struct Outcome {
    // False when the daemon is away or too slow.
    bool answered = false;
    Result<> result;
  };

  explicit GrpcApi(Endpoint endpoint);
  ~GrpcApi() override;

  Outcome attempt(const Method& method, const void* request, void* response);
  Result<> invoke(const Method& method, const void* request, void* response) override {
    return attempt(method, request, response).result;
  }

  // Ends the calls in flight, and refuses later ones.
  void cancel();

 private:
  class Link;
  std::unique_ptr<Link> link_;
};

}  // namespace gpuprobe
