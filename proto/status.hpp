#pragma once

#include <grpcpp/support/status_code_enum.h>

#include <array>

namespace gpuprobe {

// Indexed by ErrorKind. UNAVAILABLE is left to gRPC, for a daemon that is away.
inline constexpr std::array kStatusCodes{grpc::INVALID_ARGUMENT,    grpc::NOT_FOUND,
                                         grpc::PERMISSION_DENIED,   grpc::RESOURCE_EXHAUSTED,
                                         grpc::FAILED_PRECONDITION, grpc::INTERNAL};

}  // namespace gpuprobe
