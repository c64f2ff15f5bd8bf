#pragma once

#include <gpuprobe/types/check.hpp>

#include "io/binary.hpp"

// Reads all that a person may name: a binary, an archive, a wheel, or a folder of these.
namespace gpuprobe {

// Where a module was found.
struct Origin {
  // "lib.a(kernels.o)" for a member of an archive.
  std::string file;
  // How Triton launches it, if its metadata lies beside it.
  std::optional<Launch> launch;
};

struct ScanSink {
  // As ModuleSink's. Each kernel's `module` counts the calls before this one.
  std::function<void(const Origin& origin, std::vector<Kernel>&& kernels)> take;
  std::function<void(double)> progress;
  // Files that a folder's scan must not open.
  std::vector<std::string> except;
};

// Returns the errors of the parts that could not be read; the other parts still reach the sink.
// Fails when no part holds a kernel.
Result<std::vector<Error>> scan_path(const std::string& path, const ReadOptions& options,
                                     const ScanSink& sink);

}  // namespace gpuprobe
