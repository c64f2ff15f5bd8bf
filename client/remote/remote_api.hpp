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
  // The variables or options that these came from, for error messages.
  std::string_view settings = "GPUPROBE_ADDRESS";
};

// How one gRPC call ended.
struct Reply {
  // The grpc::StatusCodes that say nothing came from the service.
  static constexpr int kTimedOut = 4;
  static constexpr int kUnreachable = 14;

  int status = 0;
  // The response, or why there is none.
  std::string bytes;
  // A daemon had answered on this connection, and may since have closed it or been replaced.
  bool was_connected = false;
};

bool may_write(const Method& method);

// For an Undo without a request id, a copy with one. Null for any other call, which is safe to
// repeat as it is.
Message repeatable_copy(const Method& method, const void* request);

// A daemon, over either transport. It reconnects by itself. Thread-safe.
class RemoteApi : public Api {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Contact {
    kAnswered,
    kAway,
    // The time ran out before the request was sent.
    kSilent,
    // The time ran out after the request was sent, so the daemon may still apply it.
    kLate
  };
  struct Outcome {
    Contact contact;
    Result<> result;
  };

  explicit RemoteApi(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  // The request must be safe to repeat.
  Outcome attempt(const Method& method, const void* request, void* response);
  Result<> invoke(const Method& method, const void* request, void* response) override {
    const Message copy = repeatable_copy(method, request);
    return attempt(method, copy ? copy.get() : request, response).result;
  }

 protected:
  const Endpoint& endpoint() const { return endpoint_; }
  virtual Reply exchange(const std::string& path, std::string_view request,
                         Clock::time_point deadline) = 0;

 private:
  const Endpoint endpoint_;
};

}  // namespace gpuprobe
