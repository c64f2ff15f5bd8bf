#include "client/remote/remote_api.hpp"

#include <algorithm>
#include <gpuprobe/types/records.hpp>

#include "core/base/try.hpp"
#include "proto/status.hpp"
#include "proto/wire.hpp"

namespace gpuprobe {

RemoteApi::Outcome RemoteApi::attempt(const Method& method, const void* request, void* response) {
  Clock::time_point deadline = Clock::now() + endpoint_.deadline;
  if (method.name == WatchRequest::kMethod) {
    constexpr Count kLongestWait = 60'000;
    deadline += std::chrono::milliseconds(
        std::clamp<Count>(static_cast<const WatchRequest*>(request)->wait_ms, 0, kLongestWait));
  }
  const std::string path = cat('/', kGrpcService, '/', method.name);
  const std::string question = encode_proto(*method.request, request);
  if (question.size() > kLargestMessage) {
    return {true, too_large("the request is over the limit of ", size_text(kLargestMessage))};
  }
  Reply reply = exchange(path, question, deadline);
  // Every call can be repeated safely.
  if (reply.status == Reply::kUnreachable && reply.worth_repeating)
    reply = exchange(path, question, deadline);

  if (reply.status == grpc::OK)
    return {true, decode_proto(reply.bytes, *method.response, response)};
  if (reply.status == grpc::UNAUTHENTICATED) return {true, denied(reply.bytes)};
  if (const auto* known = std::find(kStatusCodes.begin(), kStatusCodes.end(), reply.status);
      known != kStatusCodes.end()) {
    return {true, Error{static_cast<ErrorKind>(known - kStatusCodes.begin()), reply.bytes}};
  }
  if (reply.status == Reply::kTimedOut) {
    return {false, unavailable("the daemon at ", endpoint_.address, " did not answer in ",
                               endpoint_.deadline.count(), " ms")};
  }
  return {false, unavailable("cannot reach the daemon at ", endpoint_.address, " (", reply.bytes,
                             "): start gpuprobed, or check GPUPROBE_ADDRESS")};
}

}  // namespace gpuprobe
