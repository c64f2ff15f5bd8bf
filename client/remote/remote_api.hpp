#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "service/api.hpp"

namespace gpuprobe {

struct Endpoint {
  // "unix:PATH" or "HOST:PORT". Beyond loopback, TLS is always used.
  std::string address;
  std::optional<std::string> token_file;
  // The certificates to trust in place of the system's; with it, loopback uses TLS too.
  std::optional<std::string> authority_file;
  std::chrono::milliseconds deadline;
};

// The end of one gRPC call.
struct Reply {
  // The grpc::StatusCodes that say nothing came from the service.
  static constexpr int kTimedOut = 4;
  static constexpr int kUnreachable = 14;

  int status = 0;
  // The response, or why there is none.
  std::string bytes;
  // The connection had been used before, so its daemon may since have been replaced.
  bool worth_repeating = false;
};

// A daemon, over either transport. It reconnects by itself. Thread-safe.
class RemoteApi : public Api {
 public:
  using Clock = std::chrono::steady_clock;

  struct Outcome {
    // False when the daemon is away or too slow.
    bool answered = false;
    Result<> result;
  };

  explicit RemoteApi(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  Outcome attempt(const Method& method, const void* request, void* response);
  Result<> invoke(const Method& method, const void* request, void* response) override {
    return attempt(method, request, response).result;
  }

 protected:
  const Endpoint& endpoint() const { return endpoint_; }
  virtual Reply exchange(const std::string& path, std::string_view request,
                         Clock::time_point deadline) = 0;

 private:
  const Endpoint endpoint_;
};

}  // namespace gpuprobe
