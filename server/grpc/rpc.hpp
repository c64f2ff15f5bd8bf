#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>
#include <grpcpp/support/byte_buffer.h>

#include "server/call_threads.hpp"
#include "service/service.hpp"

namespace gpuprobe {

// One gRPC call, from the bytes of its request to its status. Its address is its tag in the
// completion queue, where it appears once when it has arrived and again when its answer is sent.
struct Rpc {
  // Answers on this thread if that is sure to be quick, and otherwise on one of `threads`.
  void start(const Caller& caller, Service& service, CallThreads& threads);

  // Its place in methods().
  std::size_t method_index;
  grpc::ServerContext context{};
  grpc::ByteBuffer request_bytes{};
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder{&context};
  bool started = false;
};

}  // namespace gpuprobe
