#pragma once

#include <functional>

#include "core/kernel/allowance.hpp"
#include "core/kernel/byte_source.hpp"

namespace gpuprobe {

// A static library or a zip file, such as a Python wheel.
bool is_archive(std::string_view start);

struct MemberVisitor {
  // Whether to unpack a member, by its name and first bytes.
  std::function<bool(std::string_view name, std::string_view start)> wants;
  std::function<void(std::string_view name, const ByteSource& member)> take;
  // Told how much of the archive has been read, from 0 to 1.
  std::function<void(double)> progress;
};

// Large members go through a temporary file, so that memory stays bounded. Once the visitor has
// spent the allowance, and so has an error to report, the rest is passed over.
Result<> read_archive(const ByteSource& source, const MemberVisitor& visitor, Allowance& allowance);

}  // namespace gpuprobe
