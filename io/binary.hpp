#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/kernel.hpp>

#include "core/kernel/byte_source.hpp"
#include "core/kernel/read_options.hpp"

// Reads the kernels of a program, library, object, fatbin, cubin or PTX.
// A file of another kind, or without device code, is an error of kind kNotFound.
namespace gpuprobe {

struct BinaryFile {
  Binary summary;
  // Every image of every kernel, a module at a time.
  std::vector<Kernel> kernels;
};

Result<BinaryFile> read_binary(const std::string& path, const ReadOptions& options = {});
Result<BinaryFile> read_binary_bytes(std::string_view bytes, const ReadOptions& options = {});

// For callers that do not keep every kernel.
struct ModuleSink {
  // Called for one module at a time, in the file's order, though perhaps on another thread.
  std::function<void(std::vector<Kernel>&& kernels)> take;
  // Told how much of the file has been read, from 0 to 1.
  std::function<void(double)> progress;
  unsigned threads = 1;
  // If set, a large library is sampled and not read. Of the modules that have the same targets,
  // this gets one kernel of one, and how many modules there are. It also gets examples of the
  // kernels that some images of their module lack.
  std::function<void(std::vector<Kernel>&& images, Count modules)> take_sample;
  // The sample is of one of NVIDIA's libraries, which choose among their kernels. It need only show
  // which GPUs the library has code for.
  bool targets_only = false;
};
Result<> read_modules(const ByteSource& source, const ReadOptions& options, const ModuleSink& sink);

// From this much GPU code, a file's kernels are `in_large_library`.
constexpr Offset kLargeLibrary = Offset{16} << 20;

// A file's kind shows within this many bytes, which allows for a licence above PTX.
constexpr Bytes kRecognisedWithin = 16 * 1024;
Result<std::string_view> read_start(const ByteSource& source, std::string& buffer);
// Whether read_modules knows a file that starts like this.
bool is_binary(std::string_view start);

Binary summarise(std::string name, std::span<const Kernel> kernels);

}  // namespace gpuprobe
