#pragma once

#include "cli/render/json_list.hpp"
#include "core/kernel/index.hpp"

namespace gpuprobe {

// What follows the kernels in `inspect --json`.
struct Inspection {
  std::vector<std::string> images;
  // The parts that could not be read.
  std::vector<std::string> errors;
  // How many records --store added or changed, and where.
  std::optional<Count> stored;
  std::optional<std::string> store;
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(Inspection, images, errors, stored, store, build)

// Prints kernels as they are read, as a table or as JSON.
class KernelList {
 public:
  // Kernels from a file other than `path` are shown with that file's name.
  KernelList(Session& session, std::string path)
      : session_(session), json_(session, "kernels"), path_(path), file_(std::move(path)) {}

  void add(const Kernel& kernel, const std::string& file);
  Count size() const { return size_; }
  void finish(const Inspection& inspection);

 private:
  Session& session_;
  JsonList json_;
  std::string path_;
  std::string file_;
  Count size_ = 0;
};

}  // namespace gpuprobe
