#include "server/http/serve.hpp"

namespace gpuprobe {

Result<std::shared_ptr<void>> serve_http(const std::string&, const Network&,
                                         std::shared_ptr<Service>) {
  return std::shared_ptr<void>();
}

}  // namespace gpuprobe
