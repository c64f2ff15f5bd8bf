#pragma once

#include <gpuprobe/result.hpp>
#include <memory>
#include <span>
#include <string_view>

namespace gpuprobe {

struct Call;
struct Shape;

// Each role may do all that those before it may.
enum class Role { kAnonymous, kReader, kWriter, kAdministrator };

// A request or response whose type only its Method knows.
using Message = std::shared_ptr<void>;

// One row of the table that serves gRPC, HTTP and calls in process.
struct Method {
  std::string_view name;
  Role least_role;
  const Shape* request;
  const Shape* response;
  Message (*new_request)();
  Message (*new_response)();
  Result<> (*run)(const Call& call, const void* request, void* response);
};

std::span<const Method* const> methods();
Result<const Method*> find_method(std::string_view name);

// The service, wherever it runs. Thread-safe.
class Api {
 public:
  virtual ~Api() = default;

  virtual Result<> invoke(const Method& method, const void* request, void* response) = 0;

  template <class Request>
  Result<typename Request::Response> call(const Request& request) {
    typename Request::Response response;
    const Result<> done = invoke(**find_method(Request::kMethod), &request, &response);
    if (!done) return done.error();
    return response;
  }

  // Takes and gives JSON.
  Result<std::string> call(std::string_view method, std::string_view request);
};

}  // namespace gpuprobe
