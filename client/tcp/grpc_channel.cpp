#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <set>

#include "client/remote/grpc_api.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"
#include "io/file.hpp"
#include "proto/wire.hpp"

namespace gpuprobe {
namespace {

using Clock = RemoteApi::Clock;

// The process in which gRPC was first used.
std::atomic<pid_t> grpc_process = 0;

bool is_forked_child() { return grpc_process != 0 && grpc_process != getpid(); }

// What the calls of one channel share.
struct GrpcConnection {
  // Called with the mutex held.
  Result<> open(const Endpoint& endpoint) {
    grpc_process = getpid();
    if (endpoint.token_file)
      authorization = cat("Bearer ", GPUPROBE_TRY(read_token(*endpoint.token_file)));
    auto credentials = grpc::InsecureChannelCredentials();
    if (endpoint.authority_file || !is_loopback(endpoint.address)) {
      grpc::SslCredentialsOptions tls;
      if (endpoint.authority_file)
        tls.pem_root_certs = GPUPROBE_TRY(read_text(*endpoint.authority_file, kMiB));
      credentials = grpc::SslCredentials(tls);
    }
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(kLargestMessage);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    // A shared connection would keep the back-off of the channel that this one replaces.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    channel = grpc::CreateCustomChannel(endpoint.address, credentials, arguments);
    return {};
  }

  std::mutex mutex;
  std::shared_ptr<grpc::Channel> channel;
  std::string authorization;
  std::set<grpc::ClientContext*> in_flight;
  bool cancelled = false;
};

class GrpcChannel : public TcpChannel {
 public:
  explicit GrpcChannel(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}
  ~GrpcChannel() override {
    // Tearing down what the parent's threads were using would hang.
    if (is_forked_child()) static_cast<void>(shared_.release());
  }
  Reply exchange(const std::string& path, std::string_view request,
                 Clock::time_point deadline) override;
  void cancel() override;

 private:
  const Endpoint endpoint_;
  std::unique_ptr<GrpcConnection> shared_ = std::make_unique<GrpcConnection>();
};

Reply GrpcChannel::exchange(const std::string& path, std::string_view request,
                            Clock::time_point deadline) {
  if (is_forked_child())
    return {Reply::kUnreachable, "over TCP, a process must first connect after it forks"};
  std::unique_lock lock(shared_->mutex);
  if (shared_->cancelled) return {Reply::kUnreachable, "the call was cancelled"};
  const bool reused = shared_->channel != nullptr;
  if (const Result<> opened = reused ? Result<>{} : shared_->open(endpoint_); !opened) {
    return {grpc::FAILED_PRECONDITION, opened.error().message};
  }
  const std::shared_ptr<grpc::Channel> channel = shared_->channel;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + (deadline - Clock::now()));
  if (!shared_->authorization.empty()) context.AddMetadata("authorization", shared_->authorization);
  shared_->in_flight.insert(&context);
  lock.unlock();

  const grpc::Slice question(request.data(), request.size());
  grpc::ByteBuffer answer;
  grpc::Status status;
  grpc::CompletionQueue queue;
  const auto call = grpc::GenericStub(channel).PrepareUnaryCall(
      &context, path, grpc::ByteBuffer(&question, 1), &queue);
  call->StartCall();
  call->Finish(&answer, &status, &status);
  void* finished = nullptr;
  bool ok = false;
  queue.Next(&finished, &ok);
  queue.Shutdown();
  Reply reply{status.error_code(), status.error_message(),
              reused || channel->GetState(false) == GRPC_CHANNEL_READY};
  // gRPC's own account ends with the cause.
  if (reply.status == Reply::kUnreachable)
    reply.bytes =
        std::string(trim(std::string_view(reply.bytes).substr(reply.bytes.rfind(':') + 1)));
  if (grpc::Slice whole; status.ok() && answer.DumpToSingleSlice(&whole).ok())
    reply.bytes.assign(whole.begin(), whole.end());

  lock.lock();
  shared_->in_flight.erase(&context);
  // The next call connects at once, and reads the credential again.
  const bool failed = reply.status == Reply::kUnreachable || reply.status == Reply::kTimedOut ||
                      reply.status == grpc::UNAUTHENTICATED;
  if (failed && shared_->channel == channel) shared_->channel.reset();
  return reply;
}

void GrpcChannel::cancel() {
  const std::lock_guard lock(shared_->mutex);
  shared_->cancelled = true;
  for (grpc::ClientContext* context : shared_->in_flight) context->TryCancel();
}

}  // namespace

std::unique_ptr<TcpChannel> make_tcp_channel(const Endpoint& endpoint) {
  return std::make_unique<GrpcChannel>(endpoint);
}

// What load_module.cpp looks for.
extern "C" [[gnu::visibility("default")]] const auto gpuprobe_make_tcp_channel = &make_tcp_channel;

}  // namespace gpuprobe
