#pragma once

#include <gpuprobe/types/check.hpp>
#include <memory>
#include <unordered_map>

#include "core/kernel/fatbin.hpp"

namespace gpuprobe {

// All of an image that the driver takes by its start alone. Each format tells its own size.
std::string_view image_bytes(const void* image);

// Leaves only the image that the GPU would load, and the newest PTX that it could. Returns the
// reason if it could load none.
std::optional<Finding> keep_images_for(const Profile& gpu, Fatbin& fatbin);

// A module's code, which shows what the driver does not: a kernel's identity, its recursion and
// null calls, the alignment of its pointers, and its images for other GPUs.
class ModuleCode {
 public:
  // What one GPU would load of it.
  struct Image {
    std::unordered_map<std::string, Kernel> kernels;
    // Why that GPU could load none.
    std::optional<Finding> missing;
  };

  // `bytes` lies in `library`. Without one, it is copied.
  ModuleCode(std::string_view bytes, std::string library);
  ModuleCode(const ModuleCode&) = delete;

  const std::string& library() const { return library_; }
  std::size_t copied_bytes() const { return copy_.size(); }

  // Read on first use.
  const Image& image_for(const Profile& gpu);

 private:
  std::string library_;
  std::string copy_;
  std::string_view bytes_;
  std::map<int, Image> images_;
};

// Finds the code behind a library, module, kernel or function handle. Not thread-safe.
class ModuleIndex {
 public:
  // `image` is as cuModuleLoadData takes it, and the driver has accepted it.
  void load(const void* handle, const void* image);
  void load_file(const void* handle, const char* path);
  // The driver gave `handle` for something in `parent`. Without a kernel's name, it has the
  // parent's.
  void derive(const void* handle, const void* parent, std::string_view kernel = {});
  void unload(const void* handle);

  // Null when unknown.
  ModuleCode* find(const void* handle) const;
  // The mangled name of a kernel or function handle. Empty when unknown.
  std::string_view kernel_name(const void* handle) const;

 private:
  void add(const void* handle, std::string_view bytes, std::string library);

  struct Entry {
    std::shared_ptr<ModuleCode> code;
    std::string kernel;
  };

  std::unordered_map<const void*, Entry> by_handle_;
  std::size_t copied_bytes_ = 0;
};

}  // namespace gpuprobe
