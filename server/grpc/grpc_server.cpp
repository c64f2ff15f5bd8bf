#include "server/grpc/grpc_server.hpp"

#include <gpuprobe/v1/service.grpc.pb.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_posix.h>

#include <thread>

#include "core/base/try.hpp"
#include "io/threads.hpp"
#include "proto/wire.hpp"
#include "proto_methods.hpp"
#include "server/grpc/rpc.hpp"
#include "server/log.hpp"

namespace gpuprobe {
namespace {

// The generated service, with every method raw: its messages stay bytes, for proto/wire.hpp.
// This expands to WithRawMethod_Check<WithRawMethod_Suggest<... Service>>.
#define GPUPROBE_OPEN_RAW(Name) v1::GpuProbeService::WithRawMethod_##Name <
#define GPUPROBE_CLOSE_RAW(Name) >
using RawService = GPUPROBE_EACH_METHOD(GPUPROBE_OPEN_RAW) v1::GpuProbeService::Service
    GPUPROBE_EACH_METHOD(GPUPROBE_CLOSE_RAW);

// In the order of methods().
#define GPUPROBE_REQUEST_RPC(Name) &RawService::Request##Name,
constexpr decltype(&RawService::RequestCheck) kRequestRpc[] = {
    GPUPROBE_EACH_METHOD(GPUPROBE_REQUEST_RPC)};

class RunningServer : public GrpcServer {
 public:
  using Identify = std::function<Caller(const grpc::ServerContext&)>;

  RunningServer(Identify identify, Service& service, CallThreads& threads)
      : identify_(std::move(identify)), service_(service), threads_(threads) {
    static std::once_flag enabled;
    std::call_once(enabled, [] {
      grpc::EnableDefaultHealthCheckService(true);
      grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    });
  }
  ~RunningServer() override {
    constexpr std::chrono::seconds kGrace{2};
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + kGrace);
    // The calls that are still running need the queue to finish.
    while (const int left = rpcs_) rpcs_.wait(left);
    queue_->Shutdown();
    poll();
  }

  bool start(grpc::ServerBuilder& builder) {
    constexpr int kClosestPingsMs = 100;
    constexpr int kMostReflectionThreads = 16;
    builder.SetMaxReceiveMessageSize(kLargestMessage);
    // Otherwise a second daemon would share the port without a word.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // By default, a client whose keepalive is under five minutes is cut off during a Watch.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               kClosestPingsMs);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostReflectionThreads));
    queue_ = builder.AddCompletionQueue();
    server_ = builder.RegisterService(&generated_).BuildAndStart();
    if (!server_) return false;
    server_->GetHealthCheckService()->SetServingStatus(kGrpcService, true);
    for (std::size_t method = 0; method < methods().size(); ++method) expect_rpc(method);
    // With fewer than four, the threads of gRPC's health service often take over reading the
    // sockets, and each call must then be handed back.
    const unsigned pollers = std::max(4U, usable_threads());
    for (unsigned i = 0; i < pollers; ++i) pollers_.emplace_back([this] { poll(); });
    return true;
  }

  void adopt(Descriptor connection) override {
    grpc::AddInsecureChannelFromFd(server_.get(), connection.release());
  }
  bool is_idle() const override { return rpcs_ == std::ssize(methods()); }

 private:
  void expect_rpc(std::size_t method) {
    ++rpcs_;
    auto* rpc = new Rpc{method};
    (generated_.*kRequestRpc[method])(&rpc->context, &rpc->request_bytes, &rpc->responder,
                                      queue_.get(), queue_.get(), rpc);
  }

  // Returns when the queue is shut down and empty.
  void poll() {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
      auto* rpc = static_cast<Rpc*>(tag);
      if (ok && !rpc->started) {
        expect_rpc(rpc->method_index);
        rpc->start(identify_(rpc->context), service_, threads_);
      } else {
        delete rpc;
        if (--rpcs_ == 0) rpcs_.notify_all();
      }
    }
  }

  const Identify identify_;
  Service& service_;
  CallThreads& threads_;
  RawService generated_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  // Those in flight, and the next one of each method.
  std::atomic<int> rpcs_ = 0;
  std::vector<std::jthread> pollers_;
};

Role role_in(const std::multimap<grpc::string_ref, grpc::string_ref>& metadata,
             const Network& network) {
  const auto header = metadata.find("authorization");
  if (header == metadata.end()) return Role::kAnonymous;
  return network.role_of({header->second.data(), header->second.size()});
}

// gRPC runs this on a call's headers, so the body of a stranger's call is never read.
class TokenCheck : public grpc::AuthMetadataProcessor {
 public:
  explicit TokenCheck(Network network) : network_(std::move(network)) {}

  bool IsBlocking() const override { return false; }
  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext*, OutputMetadata*,
                       OutputMetadata*) override {
    if (role_in(metadata, network_) != Role::kAnonymous) return grpc::Status::OK;
    log_refused_token("gRPC");
    return {grpc::UNAUTHENTICATED, "the daemon needs a valid credential: set GPUPROBE_TOKEN_FILE"};
  }

 private:
  const Network network_;
};

}  // namespace

std::unique_ptr<GrpcServer> GrpcServer::for_caller(Caller caller, Service& service,
                                                   CallThreads& threads) {
  auto server =
      std::make_unique<RunningServer>([caller](const auto&) { return caller; }, service, threads);
  grpc::ServerBuilder builder;
  return server->start(builder) ? std::move(server) : nullptr;
}

Result<std::unique_ptr<GrpcServer>> GrpcServer::on_tcp(const std::string& address,
                                                       const Network& network, Service& service,
                                                       CallThreads& threads) {
  if (!network.read_token && !network.write_token) {
    return denied(
        "--listen needs --read-token-file or --write-token-file: any user can reach a port");
  }
  const std::string host = address.substr(0, address.rfind(':'));
  // Local credentials are plain text too, but insecure ones cannot have a TokenCheck.
  auto credentials = grpc::experimental::LocalServerCredentials(LOCAL_TCP);
  if (network.has_tls()) {
    grpc::SslServerCredentialsOptions tls;
    tls.pem_key_cert_pairs.push_back({network.private_key, network.certificate});
    credentials = grpc::SslServerCredentials(tls);
  } else if (host.starts_with("127.") && host != "127.0.0.1") {
    return invalid("without TLS, --listen takes 127.0.0.1, [::1] or localhost");
  }
  credentials->SetAuthMetadataProcessor(std::make_shared<TokenCheck>(network));
  auto server = std::make_unique<RunningServer>(
      [network](const auto& context) {
        return Caller{role_in(context.client_metadata(), network)};
      },
      service, threads);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, credentials, &port);
  if (!server->start(builder)) {
    return unavailable("cannot listen on ", address,
                       ": the port is taken or privileged, or the address is not this machine's");
  }
  log_info("gRPC is on ", host, ':', port, network.has_tls() ? " with TLS" : "");
  return std::unique_ptr<GrpcServer>(std::move(server));
}

}  // namespace gpuprobe
