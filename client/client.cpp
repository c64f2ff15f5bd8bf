#include <gpuprobe/client.hpp>

#include "client/connect.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {

Result<Client> Client::open(const std::string* address) {
  ConnectOptions options;
  if (address != nullptr) options.address = *address;
  const std::shared_ptr<Api> api = gpuprobe::connect(options);
  GPUPROBE_TRY(api->call(StatusRequest{}));
  return Client(*api, api);
}

Result<> Client::invoke(std::string_view method, const void* request, void* response) const {
  return api_->invoke(*GPUPROBE_TRY(find_method(method)), request, response);
}

Result<std::string> Client::call(std::string_view method, std::string_view request) const {
  return api_->call(method, request);
}

}  // namespace gpuprobe
