#pragma once

#include "core/base/shape.hpp"

// Protobuf's encoding of core's structs, straight from their shapes. A test holds it to the .proto
// files. Generated messages would mean a second copy of every request and response.
namespace gpuprobe {

constexpr const char* kGrpcService = "gpuprobe.v1.GpuProbeService";
constexpr int kLargestMessage = 256 * kMiB;

std::string encode_proto(const Shape& shape, const void* value);

// Skips unknown fields, as Protobuf does.
Result<> decode_proto(std::string_view bytes, const Shape& shape, void* value);

}  // namespace gpuprobe
