#include "server/grpc/table_service.hpp"

#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/support/method_handler.h>

#include <algorithm>
#include <thread>

#include "core/base/try.hpp"
#include "proto/status.hpp"
#include "proto/wire.hpp"
#include "server/log.hpp"

namespace gpuprobe {
namespace {

using grpc::ByteBuffer;

ByteBuffer to_buffer(const Shape& shape, const void* value) {
  auto* bytes = new std::string(encode_proto(shape, value));
  const grpc::Slice slice(
      bytes->data(), bytes->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
      bytes);
  return {&slice, 1};
}

Result<> from_buffer(const ByteBuffer& buffer, const Shape& shape, void* value) {
  grpc::Slice slice;
  if (!buffer.TrySingleSlice(&slice).ok() && !buffer.DumpToSingleSlice(&slice).ok())
    return invalid("the message cannot be read");
  return decode_proto({reinterpret_cast<const char*>(slice.begin()), slice.size()}, shape, value);
}

// A few launches of kernels that the request carries, on one GPU that is not looked up in the
// store.
bool is_quick(const CheckRequest& request) {
  if (request.kernels.empty() || request.gpus.size() > 1) return false;
  return request.gpus.empty() ||
         (request.gpus[0].listing.empty() && lower(trim(request.gpus[0].name)) != "stored");
}

}  // namespace

TableService::TableService(std::shared_ptr<gpuprobe::Service> service, Identify identify)
    : service_(std::move(service)), identify_(std::move(identify)) {
  namespace internal = grpc::internal;
  for (const Method* method : methods()) {
    const auto on_own_thread = [method](TableService* self, grpc::ServerContext* context,
                                        const ByteBuffer* in, ByteBuffer* out) {
      return self->answer({*method, *context, *in, *out});
    };
    const std::string& path = paths_.emplace_back(cat('/', kGrpcService, '/', method->name));
    AddMethod(new internal::RpcServiceMethod(
        path.c_str(), internal::RpcMethod::NORMAL_RPC,
        new internal::RpcMethodHandler<TableService, ByteBuffer, ByteBuffer>(on_own_thread, this)));
    if (method->name != CheckRequest::kMethod) continue;
    MarkMethodRawCallback(static_cast<int>(paths_.size() - 1),
                          new internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>(
                              [this, method](grpc::CallbackServerContext* context,
                                             const ByteBuffer* in, ByteBuffer* out) {
                                return start_check(*context, {*method, *context, *in, *out});
                              }));
  }
}

// Handing a call to another thread costs more than a small check does, so gRPC's own thread makes
// those.
grpc::ServerUnaryReactor* TableService::start_check(grpc::CallbackServerContext& context,
                                                    const Exchange& exchange) const {
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  constexpr std::size_t kLargestQuick = 4 * kKiB;
  CheckRequest request;
  if (exchange.in.Length() <= kLargestQuick &&
      from_buffer(exchange.in, kShape<CheckRequest>, &request) && is_quick(request)) {
    reactor->Finish(answer(exchange, &request));
    return reactor;
  }
  try {
    // The server does not stop until the call has finished.
    std::thread([this, reactor, exchange] { reactor->Finish(answer(exchange)); }).detach();
  } catch (const std::system_error&) {
    reactor->Finish({grpc::RESOURCE_EXHAUSTED, "the daemon has too many calls in flight"});
  }
  return reactor;
}

grpc::Status TableService::answer(const Exchange& exchange, const void* decoded) const {
  const Method& method = exchange.method;
  const Caller caller = identify_(exchange.context);
  if (caller.role == Role::kAnonymous) {
    return {grpc::UNAUTHENTICATED, "the daemon needs a valid credential: set GPUPROBE_TOKEN_FILE"};
  }
  const Message request = decoded != nullptr ? nullptr : method.new_request();
  const Message response = method.new_response();
  Result<> result = request ? from_buffer(exchange.in, *method.request, request.get()) : Result<>{};
  if (result)
    result = service_->invoke(caller, method, request ? request.get() : decoded, response.get());
  if (result) {
    exchange.out = to_buffer(*method.response, response.get());
    return grpc::Status::OK;
  }
  const auto& [kind, message] = result.error();
  if (kind == ErrorKind::kUnavailable || kind == ErrorKind::kInternal)
    log_warning(method.name, ": ", message);
  // The status travels in a header, whose size clients limit.
  constexpr std::size_t kLongestStatus = 2000;
  return {kStatusCodes[static_cast<std::size_t>(kind)], message.substr(0, kLongestStatus)};
}

}  // namespace gpuprobe
