#include "client/remote/grpc_api.hpp"

#include <grpc/grpc.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/security/credentials.h>

#include <gpuprobe/types/records.hpp>
#include <mutex>
#include <set>

#include "client/remote/fork_guard.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"
#include "io/file.hpp"
#include "proto/grpc_bytes.hpp"

namespace gpuprobe {

struct OpenChannel {
  std::shared_ptr<grpc::Channel> grpc;
  std::string authorization;
};

namespace {

constexpr Bytes kLargestCredential = kMiB;

Result<OpenChannel> open_channel(const Endpoint& endpoint) {
  const bool is_path = endpoint.address.starts_with('/') || endpoint.address.starts_with('.');
  const std::string target = is_path ? "unix:" + endpoint.address : endpoint.address;
  const bool is_socket = target.starts_with("unix:");
  OpenChannel channel;
  if (endpoint.token_file && !is_socket) {
    channel.authorization = cat("Bearer ", GPUPROBE_TRY(read_token(*endpoint.token_file)));
  }
  auto credentials = grpc::InsecureChannelCredentials();
  if (!is_socket && (endpoint.authority_file || !is_loopback(target))) {
    grpc::SslCredentialsOptions tls;
    if (endpoint.authority_file) {
      tls.pem_root_certs = GPUPROBE_TRY(read_text(*endpoint.authority_file, kLargestCredential));
    }
    credentials = grpc::SslCredentials(tls);
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A shared connection would keep the back-off of the channel that this one replaces.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel.grpc = grpc::CreateCustomChannel(target, credentials, arguments);
  return channel;
}

GrpcApi::Outcome failure(const grpc::Status& status, const Endpoint& endpoint) {
  for (std::size_t kind = 0; kind < kStatusCodes.size(); ++kind) {
    if (status.error_code() != kStatusCodes[kind]) continue;
    return {true, Error{static_cast<ErrorKind>(kind), status.error_message()}};
  }
  if (status.error_code() == grpc::UNAUTHENTICATED) return {true, denied(status.error_message())};
  if (status.error_code() == grpc::DEADLINE_EXCEEDED) {
    return {false, unavailable("the daemon at ", endpoint.address, " did not answer in ",
                               endpoint.deadline.count(), " ms")};
  }
  const std::string_view reason = status.error_message();
  return {false, unavailable("cannot reach the daemon at ", endpoint.address, " (",
                             trim(status.error_message().substr(reason.rfind(':') + 1)),
                             "): start gpuprobed, or check GPUPROBE_ADDRESS")};
}

}  // namespace

class GrpcApi::Link {
 public:
  explicit Link(Endpoint endpoint)
      : endpoint_(std::move(endpoint)), fork_guard_([this] { close(); }) {}

  Outcome attempt(const Method& method, const void* request, void* response) {
    const auto in_use = ForkGuard::enter();
    if (!in_use)
      return {false, unavailable("gRPC was busy when this process forked, and cannot go on")};
    auto deadline = std::chrono::system_clock::now() + endpoint_.deadline;
    if (method.name == WatchRequest::kMethod) {
      constexpr Count kLongestWait = 60'000;
      const Count wait = static_cast<const WatchRequest*>(request)->wait_ms;
      deadline += std::chrono::milliseconds(std::clamp<Count>(wait, 0, kLongestWait));
    }
    const std::string path = cat('/', kGrpcService, '/', method.name);
    grpc::ByteBuffer answer;
    grpc::Status status;
    // A connection that worked before may have outlived its daemon, and every call can be repeated.
    for (bool fresh = false; !fresh;) {
      grpc::ClientContext context;
      const Result<OpenChannel> channel = start(context, fresh);
      if (!channel) return {true, channel.error()};
      context.set_deadline(deadline);
      if (!channel->authorization.empty())
        context.AddMetadata("authorization", channel->authorization);
      const grpc::ByteBuffer question = to_buffer(*method.request, request);
      status = grpc::internal::BlockingUnaryCall<grpc::ByteBuffer, grpc::ByteBuffer>(
          channel->grpc.get(), {path.c_str(), grpc::internal::RpcMethod::NORMAL_RPC}, &context,
          question, &answer);
      const grpc::StatusCode code = status.error_code();
      finish(context, code == grpc::UNAVAILABLE || code == grpc::DEADLINE_EXCEEDED ||
                          code == grpc::UNAUTHENTICATED);
      if (code != grpc::UNAVAILABLE) break;
    }
    if (!status.ok()) return failure(status, endpoint_);
    return {true, from_buffer(answer, *method.response, response)};
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    for (grpc::ClientContext* context : in_flight_) context->TryCancel();
  }

 private:
  Result<OpenChannel> start(grpc::ClientContext& context, bool& fresh) {
    const std::lock_guard lock(mutex_);
    if (cancelled_) return unavailable("the call was cancelled");
    fresh = !channel_.grpc;
    if (fresh) channel_ = GPUPROBE_TRY(open_channel(endpoint_));
    in_flight_.insert(&context);
    return channel_;
  }

  void finish(grpc::ClientContext& context, bool broken) {
    const std::lock_guard lock(mutex_);
    in_flight_.erase(&context);
    if (broken) channel_ = {};
  }

  void close() {
    const std::lock_guard lock(mutex_);
    channel_ = {};
  }

  const Endpoint endpoint_;
  std::mutex mutex_;
  OpenChannel channel_;
  std::set<grpc::ClientContext*> in_flight_;
  bool cancelled_ = false;
  ForkGuard fork_guard_;
};

GrpcApi::GrpcApi(Endpoint endpoint) : link_(std::make_unique<Link>(std::move(endpoint))) {}

GrpcApi::~GrpcApi() {
  // Tearing down what the parent's threads were using would hang.
  if (!ForkGuard::usable()) static_cast<void>(link_.release());
}

GrpcApi::Outcome GrpcApi::attempt(const Method& method, const void* request, void* response) {
  return link_->attempt(method, request, response);
}

void GrpcApi::cancel() { link_->cancel(); }

}  // namespace gpuprobe
