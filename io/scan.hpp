#pragma once

#include "io/binary.hpp"
#include "io/folder.hpp"

// The one loader for all that a person may name: a binary, an archive, or a folder of these.
namespace gpuprobe {

// Where a module was found.
struct Origin {
  // For people: "lib.a(kernels.o)" for a member of an archive.
  std::string file;
  // The same in parts: the file on disk, and then its path within each archive that holds it.
  std::vector<std::string> parts;
  // For a sample of a large library: how many modules it stands for.
  Count sample_of = 0;
};

// Makes a scan quick enough for a whole environment: large libraries are sampled, and a folder's
// files are read on several threads.
struct Skim {
  // These two go by a file's path within its folder or archive, and must be thread-safe.
  PathFilter passes_over;
  PathFilter is_record;
  // Gets the content of each record, such as a package's list of files.
  std::function<void(const Origin& origin, std::string&& content)> take_record;
  // Told of each binary that could not be read.
  std::function<void(const Origin& origin)> take_unread;
  // Links that lead out of the folder are followed, since it is not the root of an image.
  bool follows_links = false;
  // If not, large libraries are read whole.
  bool samples = true;
};

struct ScanSink {
  // As ModuleSink's. Each kernel's `module` counts the calls before this one.
  std::function<void(const Origin& origin, std::vector<Kernel>&& kernels)> take;
  std::function<void(double)> progress;
  const Skim* skim = nullptr;
};

// Returns the errors of the parts that could not be read; the other parts still reach the sink.
// Fails when no part holds a kernel.
Result<std::vector<Error>> scan_path(const std::string& path, const ReadOptions& options,
                                     const ScanSink& sink);

// All the kernels, for a caller that needs one of them. A part that cannot be read is an error,
// since it may hold the image that the driver would choose.
Result<std::vector<Kernel>> read_kernels(const std::string& path, const ReadOptions& options = {});

}  // namespace gpuprobe
