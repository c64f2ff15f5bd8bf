#include "client/remote/remote_api.hpp"

#include <algorithm>
#include <gpuprobe/types/database.hpp>
#include <gpuprobe/types/sync.hpp>

#include "core/base/try.hpp"
#include "io/random_word.hpp"
#include "proto/status.hpp"
#include "proto/wire.hpp"
#include "service/handler.hpp"

namespace gpuprobe {

bool may_write(const Method& method) {
  return method.least_role >= Role::kWriter || method.name == SyncRequest::kMethod;
}

Message repeatable_copy(const Method& method, const void* request) {
  if (method.name != UndoRequest::kMethod) return nullptr;
  auto copy = std::make_shared<UndoRequest>(*static_cast<const UndoRequest*>(request));
  if (!copy->request_id.empty()) return nullptr;
  copy->request_id = random_word();
  return copy;
}

RemoteApi::Outcome RemoteApi::attempt(const Method& method, const void* request, void* response) {
  Clock::time_point deadline = Clock::now() + endpoint_.deadline;
  if (method.name == WatchRequest::kMethod) {
    deadline += std::chrono::milliseconds(
        std::clamp<Count>(static_cast<const WatchRequest*>(request)->wait_ms, 0, kLongestWait));
  }
  const std::string path = cat('/', kGrpcService, '/', method.name);
  const std::string question = encode_proto(*method.request, request);
  if (question.size() > kLargestMessage) {
    return {Contact::kAnswered,
            too_large("the request is over the limit of ", size_text(kLargestMessage))};
  }
  Reply reply = exchange(path, question, deadline);
  if (reply.status == Reply::kUnreachable && reply.was_connected)
    reply = exchange(path, question, deadline);

  if (reply.status == grpc::OK)
    return {Contact::kAnswered,
            decode_proto(reply.bytes, *method.response, response, UnknownWords::kSkip)};
  if (const auto* known = std::find(kStatusCodes.begin(), kStatusCodes.end(), reply.status);
      known != kStatusCodes.end()) {
    return {Contact::kAnswered,
            Error{static_cast<ErrorKind>(known - kStatusCodes.begin()), reply.bytes}};
  }
  const std::string daemon = cat("the daemon at ", endpoint_.address);
  if (reply.status == grpc::UNAUTHENTICATED) {
    return {Contact::kAnswered,
            denied(daemon, " needs a valid credential",
                   endpoint_.token_file ? cat(", and refused the one in ", *endpoint_.token_file)
                                        : ": set GPUPROBE_TOKEN_FILE")};
  }
  if (reply.status == grpc::UNIMPLEMENTED) {
    return {Contact::kAway, unavailable(daemon, " has no method ", method.name,
                                        ": it is an older gpuprobed, or another program")};
  }
  if (reply.status == Reply::kTimedOut && !reply.was_connected) {
    return {Contact::kSilent,
            unavailable(daemon, " did not answer: it is suspended, hung or out of reach")};
  }
  if (reply.status == Reply::kTimedOut) {
    return {Contact::kLate,
            unavailable(daemon, " did not answer in ", endpoint_.deadline.count(), " ms",
                        may_write(method) ? "; it may yet make the change" : "")};
  }
  return {Contact::kAway,
          unavailable("cannot reach ", daemon, " (",
                      reply.bytes.empty() ? cat("gRPC status ", reply.status) : reply.bytes,
                      "): start gpuprobed, or check ", endpoint_.settings)};
}

}  // namespace gpuprobe
