#pragma once

#include <gpuprobe/gpuprobe.h>

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/explain.hpp>
#include <gpuprobe/types/occupancy.hpp>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <memory>

namespace gpuprobe {

class Api;

// Every method of the service, for tools. It needs no GPU. Thread-safe; copies share a connection.
class GPUPROBE_API Client {
 public:
  // Fails if a configured daemon is away. In gpuprobe::offline the address is an exported file.
  static Result<Client> connect();
  static Result<Client> connect(const std::string& address);

  // client->call(gpuprobe::CheckRequest{...}) gives a CheckResponse, and so on.
  template <class Request>
  Result<typename Request::Response> call(const Request& request) const {
    typename Request::Response response;
    const Result<> done = invoke(Request::kMethod, &request, &response);
    if (!done) return done.error();
    return response;
  }

  // The same with JSON.
  Result<std::string> call(std::string_view method, std::string_view request) const;

 private:
  explicit Client(std::shared_ptr<Api> api) : api_(std::move(api)) {}
  static Result<Client> reach(std::shared_ptr<Api> api);
  Result<> invoke(std::string_view method, const void* request, void* response) const;

  std::shared_ptr<Api> api_;
};

}  // namespace gpuprobe
