#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <stdexcept>

namespace gpuprobe::testing {

// Paths below the checkout and the build folder.
std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

// Whether the tests run under qemu-user, where posix_spawn reports no error and there is no NVRTC.
bool is_emulated();

// The rows of a tab-separated file in tests/fixtures, by column name.
using Row = std::map<std::string, std::string>;
std::vector<Row> read_table(std::string_view fixture);

// The value, or a failed test that shows the error.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

// The error's message, or "no error".
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

// A new folder that is removed with its content.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const;
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace gpuprobe::testing
