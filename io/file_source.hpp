#pragma once

#include <memory>

#include "core/kernel/byte_source.hpp"
#include "io/file.hpp"

namespace gpuprobe {

// A regular file. It is read and not mapped: a mapping would count towards the
// caller's memory, and would crash it if a build replaced the file meanwhile.
class FileSource final : public ByteSource {
 public:
  FileSource(Descriptor file, Offset size) : ByteSource(size), file_(std::move(file)) {}

 private:
  Result<std::string_view> fetch(Offset offset, Offset length, std::string& buffer) const override;

  Descriptor file_;
};

// A file of any size, or what a pipe holds up to 1 GiB; "-" is standard input. Errors name it.
Result<std::unique_ptr<ByteSource>> open_source(const std::string& path);

}  // namespace gpuprobe
