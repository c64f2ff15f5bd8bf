#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include "proto/wire.hpp"

// What the gRPC client and server share.
namespace gpuprobe {

// Indexed by ErrorKind.
inline constexpr std::array kStatusCodes{grpc::INVALID_ARGUMENT,    grpc::NOT_FOUND,
                                         grpc::PERMISSION_DENIED,   grpc::RESOURCE_EXHAUSTED,
                                         grpc::FAILED_PRECONDITION, grpc::INTERNAL};

inline grpc::ByteBuffer to_buffer(const Shape& shape, const void* value) {
  auto* bytes = new std::string(encode_proto(shape, value));
  const grpc::Slice slice(
      bytes->data(), bytes->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
      bytes);
  return {&slice, 1};
}

inline Result<> from_buffer(const grpc::ByteBuffer& buffer, const Shape& shape, void* value) {
  grpc::Slice slice;
  if (!buffer.TrySingleSlice(&slice).ok() && !buffer.DumpToSingleSlice(&slice).ok()) {
    return Error{ErrorKind::kInvalid, "the message cannot be read"};
  }
  return decode_proto({reinterpret_cast<const char*>(slice.begin()), slice.size()}, shape, value);
}

}  // namespace gpuprobe
