#include "server/grpc/rpc.hpp"

#include <gpuprobe/types/check.hpp>

#include "proto/status.hpp"
#include "proto/wire.hpp"
#include "server/log.hpp"
#include "service/handler.hpp"

namespace gpuprobe {
namespace {

Result<> decode_request(const Rpc& rpc, const Method& method, void* request) {
  grpc::Slice slice;
  if (!rpc.request_bytes.TrySingleSlice(&slice).ok() &&
      !rpc.request_bytes.DumpToSingleSlice(&slice).ok())
    return invalid("the message cannot be read");
  return decode_proto({reinterpret_cast<const char*>(slice.begin()), slice.size()}, *method.request,
                      request);
}

void send_error(Rpc& rpc, const Method& method, const Error& error) {
  if (error.kind == ErrorKind::kUnavailable || error.kind == ErrorKind::kInternal)
    log_warning(method.name, ": ", error.message);
  // The status travels in a header, whose size clients limit.
  constexpr std::size_t kLongestStatus = 2000;
  rpc.responder.FinishWithError(
      {kStatusCodes[static_cast<std::size_t>(error.kind)], error.message.substr(0, kLongestStatus)},
      &rpc);
}

void send_answer(Rpc& rpc, const Method& method, const void* request, const Caller& caller,
                 Service& service) {
  const Message response = method.new_response();
  if (const Result<> done = service.invoke(caller, method, request, response.get()); !done)
    return send_error(rpc, method, done.error());
  auto* bytes = new std::string(encode_proto(*method.response, response.get()));
  const grpc::Slice slice(
      bytes->data(), bytes->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
      bytes);
  rpc.responder.Finish(grpc::ByteBuffer(&slice, 1), grpc::Status::OK, &rpc);
}

// Whether it is answered with no wait for the database or the driver: it carries its kernels, and
// its one GPU is a profile, an architecture or a card here that has been probed.
bool needs_no_lookup(const CheckRequest& request, LocalGpus& local) {
  if (request.kernels.empty() || request.gpus.size() > 1) return false;
  if (request.gpus.empty()) return local.is_probed();
  const GpuRef& gpu = request.gpus.front();
  if (!gpu.listing.empty()) return false;
  const bool is_index = gpu.name.size() == 1 && gpu.name[0] >= '0' && gpu.name[0] <= '9';
  return is_index ? local.is_probed() : gpu.profile || parse_compute_capability(gpu.name);
}

}  // namespace

void Rpc::start(const Caller& caller, Service& service, CallThreads& threads) {
  started = true;
  const Method& method = *methods()[method_index];
  // Handing a call to another thread costs more than a small check does.
  constexpr std::size_t kLargestQuickCheck = 4 * kKiB;
  if (CheckRequest check;
      &method == &kCheckMethod && request_bytes.Length() <= kLargestQuickCheck &&
      decode_request(*this, method, &check) && needs_no_lookup(check, service.local_gpus()))
    return send_answer(*this, method, &check, caller, service);

  const Result<> queued = threads.run(method, caller.role, [this, caller, &method, &service] {
    try {
      const Message request = method.new_request();
      const Result<> decoded = decode_request(*this, method, request.get());
      if (!decoded) return send_error(*this, method, decoded.error());
      send_answer(*this, method, request.get(), caller, service);
    } catch (const std::exception& error) {
      send_error(*this, method, {ErrorKind::kInternal, error.what()});
    }
  });
  if (!queued) send_error(*this, method, queued.error());
}

}  // namespace gpuprobe
