#include "client/connect.hpp"

#include "io/file.hpp"
#include "service/service.hpp"
#include "service/store/file_store.hpp"

// gpuprobe_embed_params generates this, to return the export that is built into a program.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char* gpuprobe_embedded_params();

namespace gpuprobe {

std::shared_ptr<Api> connect(const ConnectOptions& options) {
  const std::string path = options.address.value_or(environment("GPUPROBE_PARAMS").value_or(""));
  const bool built_in = path.empty() && gpuprobe_embedded_params != nullptr;
  const std::string name = built_in       ? "the parameters built into this program"
                           : path.empty() ? "gpuprobe::offline, as GPUPROBE_PARAMS names no export"
                                          : path;
  auto service = std::make_shared<Service>(
      name, built_in ? open_text_store(gpuprobe_embedded_params()) : open_file_store(path),
      probe_in_process());
  return std::make_shared<LocalApi>(std::move(service), Caller{Role::kAdministrator});
}

}  // namespace gpuprobe
