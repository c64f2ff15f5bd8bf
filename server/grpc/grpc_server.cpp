#include "server/grpc/grpc_server.hpp"

#include <google/protobuf/descriptor.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/server_posix.h>
#include <grpcpp/support/method_handler.h>

#include <deque>
#include <mutex>
#include <protozero/pbf_reader.hpp>

#include "core/base/try.hpp"
#include "proto/descriptors.hpp"
#include "proto/status.hpp"
#include "proto/wire.hpp"
#include "server/log.hpp"

namespace gpuprobe {
namespace {

using Identify = std::function<Caller(const grpc::ServerContext&)>;

grpc::ByteBuffer to_buffer(const Shape& shape, const void* value) {
  auto* bytes = new std::string(encode_proto(shape, value));
  const grpc::Slice slice(
      bytes->data(), bytes->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
      bytes);
  return {&slice, 1};
}

Result<> from_buffer(const grpc::ByteBuffer& buffer, const Shape& shape, void* value) {
  grpc::Slice slice;
  if (!buffer.TrySingleSlice(&slice).ok() && !buffer.DumpToSingleSlice(&slice).ok()) {
    return Error{ErrorKind::kInvalid, "the message cannot be read"};
  }
  return decode_proto({reinterpret_cast<const char*>(slice.begin()), slice.size()}, shape, value);
}

// Registers the method table as generated code would register its methods.
class TableService : public grpc::Service {
 public:
  TableService(std::shared_ptr<gpuprobe::Service> service, Identify identify)
      : service_(std::move(service)), identify_(std::move(identify)) {
    using grpc::ByteBuffer;
    using Handler = grpc::internal::RpcMethodHandler<TableService, ByteBuffer, ByteBuffer>;
    for (const Method* method : methods()) {
      const auto handle = [method](TableService* self, grpc::ServerContext* context,
                                   const ByteBuffer* in, ByteBuffer* out) {
        return self->answer(*method, *context, *in, *out);
      };
      const std::string& path = paths_.emplace_back(cat('/', kGrpcService, '/', method->name));
      AddMethod(new grpc::internal::RpcServiceMethod(
          path.c_str(), grpc::internal::RpcMethod::NORMAL_RPC, new Handler(handle, this)));
    }
  }

 private:
  grpc::Status answer(const Method& method, const grpc::ServerContext& context,
                      const grpc::ByteBuffer& in, grpc::ByteBuffer& out) {
    const Caller caller = identify_(context);
    if (caller.role == Role::kAnonymous) {
      return {grpc::UNAUTHENTICATED,
              "the daemon needs a valid credential: set GPUPROBE_TOKEN_FILE"};
    }
    const Message request = method.new_request();
    const Message response = method.new_response();
    Result<> result = from_buffer(in, *method.request, request.get());
    if (result) result = service_->invoke(caller, method, request.get(), response.get());
    if (result) {
      out = to_buffer(*method.response, response.get());
      return grpc::Status::OK;
    }
    const auto& [kind, message] = result.error();
    if (kind == ErrorKind::kUnavailable || kind == ErrorKind::kInternal)
      log_warning(method.name, ": ", message);
    // The status travels in a header, whose size clients limit.
    constexpr std::size_t kLongestStatus = 2000;
    return {kStatusCodes[static_cast<std::size_t>(kind)], message.substr(0, kLongestStatus)};
  }

  std::shared_ptr<gpuprobe::Service> service_;
  Identify identify_;
  std::deque<std::string> paths_;
};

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
    builder.SetMaxReceiveMessageSize(kLargestMessage);
    // Otherwise a second daemon would share the port without a word.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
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
      std::move(service), [network](const grpc::ServerContext& context) {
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
                       ": the port is taken, or the certificate is bad");
  }
  log_info("gRPC is on ", address.substr(0, address.rfind(':') + 1), port,
           network.has_tls() ? " with TLS" : "");
  return std::shared_ptr<void>(std::move(server));
}

}  // namespace gpuprobe
