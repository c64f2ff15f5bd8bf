#pragma once

#include <utility>

#include "core/base/numbers.hpp"

namespace gpuprobe {

// Owns a file descriptor. Not thread-safe.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// An error that reads "WHAT: " followed by the text of errno.
Error system_error(std::string_view what);

// Appends to content whose final size is not known. It returns false, and appends nothing, if the
// content would grow past the limit.
bool append_within(std::string& content, std::string_view more, Bytes limit);

// Reads a file or pipe; "-" is standard input. Errors name the path.
Result<std::string> read_file(const std::string& path, Bytes limit);

// Removes a byte-order mark, and a Markdown fence around the whole text. If the bytes are clearly
// not UTF-8 text, the error says what they are.
Result<std::string> as_text(std::string bytes);

// Reads as read_file does, and cleans the text as as_text does.
Result<std::string> read_text(const std::string& path, Bytes limit);

Result<> write_all(int fd, std::string_view bytes);

// Replaces a file so that a crash leaves the old content or the new, never a part.
Result<> write_file(const std::string& path, std::string_view content);

// The variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace gpuprobe
