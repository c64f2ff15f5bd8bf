#pragma once

#include <cstring>

#include "core/base/try.hpp"

namespace gpuprobe {

using Offset = std::uint64_t;

// Bytes that are read a piece at a time, so that a large file need not be in memory. Thread-safe.
class ByteSource {
 public:
  explicit ByteSource(Offset size) : size_(size) {}
  ByteSource(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  Offset size() const { return size_; }
  bool holds(Offset offset, Offset length) const {
    return offset <= size_ && length <= size_ - offset;
  }

  // The piece lies in the source's own memory or in `buffer`. An error calls it `what`.
  Result<std::string_view> read(Offset offset, Offset length, std::string_view what,
                                std::string& buffer) const {
    if (!holds(offset, length)) return truncated(what);
    return fetch(offset, length, buffer);
  }

  static Error truncated(std::string_view what) {
    return invalid("truncated or damaged: ", what, " runs past the end");
  }

 private:
  virtual Result<std::string_view> fetch(Offset offset, Offset length,
                                         std::string& buffer) const = 0;

  Offset size_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : ByteSource(bytes.size()), bytes_(bytes) {}

 private:
  Result<std::string_view> fetch(Offset offset, Offset length, std::string&) const override {
    return bytes_.substr(offset, length);
  }

  std::string_view bytes_;
};

// The little-endian value at `offset`, or zero if it does not all lie in `bytes`.
template <class T>
T load(std::string_view bytes, Offset offset = 0) {
  T value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset) {
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  }
  return value;
}

}  // namespace gpuprobe
