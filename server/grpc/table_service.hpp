#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>

#include <deque>

#include "service/service.hpp"

namespace gpuprobe {

using Identify = std::function<Caller(const grpc::ServerContextBase&)>;

// Registers the method table with gRPC, as generated code would register its methods.
class TableService : public grpc::Service {
 public:
  TableService(std::shared_ptr<gpuprobe::Service> service, Identify identify);

 private:
  // One call, from its bytes to its status.
  struct Exchange {
    const Method& method;
    const grpc::ServerContextBase& context;
    const grpc::ByteBuffer& in;
    grpc::ByteBuffer& out;
  };

  // `decoded` is the request, if it has been read already.
  grpc::Status answer(const Exchange& exchange, const void* decoded = nullptr) const;
  grpc::ServerUnaryReactor* start_check(grpc::CallbackServerContext& context,
                                        const Exchange& exchange) const;

  std::shared_ptr<gpuprobe::Service> service_;
  Identify identify_;
  std::deque<std::string> paths_;
};

}  // namespace gpuprobe
