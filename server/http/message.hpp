#pragma once

#include <functional>
#include <optional>

#include "service/call.hpp"

namespace gpuprobe::http {

enum class Status : unsigned {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kContentTooLarge = 413,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

struct Request {
  // HEAD arrives as GET.
  std::string method;
  // Without the query.
  std::string path;
  std::string host;
  std::optional<std::string> origin;
  std::string authorization;
  std::string body;
};

struct Response {
  Status status = Status::kOk;
  std::string_view type;
  std::string body;
  // The method to use, with kMethodNotAllowed.
  std::string_view allow;
};

// {"error": message}.
Response refusal(Status status, std::string message);

// What a request's headers earn it, decided before its body is read.
struct Admission {
  std::optional<Response> refused;
  Caller caller;
  Bytes largest_body = 0;
};

// Called on the I/O thread, so neither method may block.
class Handler {
 public:
  // May be called from any thread.
  using Reply = std::function<void(Response)>;

  virtual ~Handler() = default;
  virtual Admission admit(const Request& headers) const = 0;
  virtual void answer(Request request, Caller caller, Reply reply) = 0;
};

}  // namespace gpuprobe::http
