#pragma once

#include <string_view>

namespace gpuprobe {

// The .proto files as a serialised FileDescriptorSet, imports first.
std::string_view proto_descriptors();

}  // namespace gpuprobe
