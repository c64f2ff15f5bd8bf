#include "client/connect.hpp"

#include "io/file.hpp"
#include "service/service.hpp"
#include "service/store/file_store.hpp"

namespace gpuprobe {

std::shared_ptr<Api> connect(const ConnectOptions& options) {
  const std::string path = options.address.value_or(environment("GPUPROBE_PARAMS").value_or(""));
  auto service = std::make_shared<Service>(
      path.empty() ? "gpuprobe::offline, as GPUPROBE_PARAMS names no export" : path,
      open_file_store(path), probe_in_process());
  return std::make_shared<LocalApi>(std::move(service), Caller{Role::kAdministrator});
}

}  // namespace gpuprobe
