#include "server/grpc/grpc_server.hpp"

#include <google/protobuf/descriptor.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <mutex>
#include <protozero/pbf_reader.hpp>

#include "core/base/try.hpp"
#include "proto/descriptors.hpp"
#include "proto/wire.hpp"
#include "server/grpc/table_service.hpp"
#include "server/log.hpp"

namespace gpuprobe {
namespace {

void enable_health_and_reflection() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // Reflection reads the pool that generated code would have filled.
  const std::string_view set = proto_descriptors();
  for (protozero::pbf_reader files(set.data(), set.size()); files.next(1);) {
    const protozero::data_view file = files.get_view();
    google::protobuf::DescriptorPool::InternalAddGeneratedFile(file.data(),
                                                               static_cast<int>(file.size()));
  }
}

class RunningServer : public CallerServer {
 public:
  RunningServer(std::shared_ptr<Service> service, Identify identify)
      : table_(std::move(service), std::move(identify)) {
    static std::once_flag enabled;
    std::call_once(enabled, enable_health_and_reflection);
  }
  ~RunningServer() override {
    constexpr std::chrono::seconds kGrace{2};
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + kGrace);
  }

  bool run(grpc::ServerBuilder& builder) {
    constexpr int kMostPollers = 16;
    constexpr int kClosestPingsMs = 100;
    builder.SetMaxReceiveMessageSize(kLargestMessage);
    // Otherwise a second daemon would share the port without a word.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // By default, a client whose keepalive is under five minutes is cut off during a Watch.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               kClosestPingsMs);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    // With the default of two, a thread is started and ended for nearly every call under load.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostPollers);
    server_ = builder.RegisterService(&table_).BuildAndStart();
    if (server_) server_->GetHealthCheckService()->SetServingStatus(kGrpcService, true);
    return server_ != nullptr;
  }

  void adopt(Descriptor connection) override {
    grpc::AddInsecureChannelFromFd(server_.get(), connection.release());
  }

 private:
  TableService table_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

std::unique_ptr<CallerServer> CallerServer::start(Caller caller, std::shared_ptr<Service> service) {
  auto server =
      std::make_unique<RunningServer>(std::move(service), [caller](const auto&) { return caller; });
  grpc::ServerBuilder builder;
  return server->run(builder) ? std::move(server) : nullptr;
}

Result<std::shared_ptr<void>> serve_grpc_on_tcp(const std::string& address, const Network& network,
                                                std::shared_ptr<Service> service) {
  if (!network.read_token && !network.write_token) {
    return denied(
        "--listen needs --read-token-file or --write-token-file: any user can reach a port");
  }
  auto server = std::make_shared<RunningServer>(
      std::move(service), [network](const grpc::ServerContextBase& context) {
        const auto header = context.client_metadata().find("authorization");
        if (header == context.client_metadata().end()) return Caller{};
        return Caller{network.role_of({header->second.data(), header->second.size()})};
      });
  auto credentials = grpc::InsecureServerCredentials();
  if (network.has_tls()) {
    grpc::SslServerCredentialsOptions tls;
    tls.pem_key_cert_pairs.push_back({network.private_key, network.certificate});
    credentials = grpc::SslServerCredentials(tls);
  }
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, credentials, &port);
  if (!server->run(builder)) {
    return unavailable("cannot listen on ", address,
                       ": the port is taken or privileged, or the address is not this machine's");
  }
  log_info("gRPC is on ", address.substr(0, address.rfind(':') + 1), port,
           network.has_tls() ? " with TLS" : "");
  return std::shared_ptr<void>(std::move(server));
}

}  // namespace gpuprobe
