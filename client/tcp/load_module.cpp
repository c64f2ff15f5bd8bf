// gRPC brings fifty shared libraries and Protobuf with it, so the client library keeps it in a
// module, and loads that only for a TCP address.
#include <dlfcn.h>
#include <link.h>

#include <climits>

#include "client/remote/grpc_api.hpp"
#include "core/base/text.hpp"
#include "proto/status.hpp"

namespace gpuprobe {
namespace {

// Fails every call with the reason that the module could not be loaded.
struct MissingChannel : TcpChannel {
  explicit MissingChannel(std::string reason)
      : reply{grpc::FAILED_PRECONDITION, std::move(reason)} {}
  Reply exchange(const std::string&, std::string_view, RemoteApi::Clock::time_point) override {
    return reply;
  }
  void cancel() override {}

  const Reply reply;
};

std::string folder_of_this_library() {
  Dl_info symbol{};
  void* library = nullptr;
  dladdr1(reinterpret_cast<void*>(folder_of_this_library), &symbol, &library, RTLD_DL_LINKMAP);
  char folder[PATH_MAX] = "";
  dlinfo(library, RTLD_DI_ORIGIN, folder);
  return folder;
}

}  // namespace

std::unique_ptr<TcpChannel> make_tcp_channel(const Endpoint& endpoint) {
  const std::string path = cat(folder_of_this_library(), '/', GPUPROBE_TCP_MODULE);
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, "gpuprobe_make_tcp_channel") : nullptr;
  if (entry != nullptr) return (*static_cast<decltype(&make_tcp_channel)*>(entry))(endpoint);
  return std::make_unique<MissingChannel>(
      cat("the daemon at ", endpoint.address, " needs gRPC, which cannot be loaded: ", dlerror()));
}

}  // namespace gpuprobe
