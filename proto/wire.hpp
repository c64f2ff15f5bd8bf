#pragma once

#include "core/base/shape.hpp"

// Encodes core's structs as the messages of the same names in the .proto files. Generated classes
// would mean a second copy of every batch, and libprotobuf in every client.
namespace gpuprobe {

constexpr const char* kGrpcService = "gpuprobe.v1.GpuProbeService";
constexpr int kLargestMessage = 256 * kMiB;

std::string encode_proto(const Shape& shape, const void* value);

// What to do with a value of an enum that this version does not have.
enum class UnknownWords {
  // For requests: ignoring part of a question could pass a launch that would fail.
  kRefuse,
  // For replies, which a newer daemon may have written. The field reads as if it was not sent.
  kSkip
};

// Skips unknown fields, as Protobuf does.
Result<> decode_proto(std::string_view bytes, const Shape& shape, void* value,
                      UnknownWords unknown_words = UnknownWords::kRefuse);

}  // namespace gpuprobe
