#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/kernel/cubin_info.hpp"
#include "core/kernel/fatbin.hpp"
#include "core/kernel/read_options.hpp"
#include "core/kernel/variables.hpp"

namespace gpuprobe::dry {

// A kernel as the card would load it.
struct LoadedKernel {
  Kernel kernel;
  // What the rules say of its image. If that fails, the kernel has only its name.
  CheckResult image_verdict;
  // Absent where only PTX is at hand.
  std::optional<std::vector<ParameterPlace>> parameters;
  // The virtual architecture that it was compiled from: 80 for compute_80.
  int ptx_architecture = 0;
};

// The one image of a module that a card loads. Not thread-safe.
class ModuleImage {
 public:
  // `bytes` is a fatbin, a cubin or PTX, and must outlive this. Fails if it is none of them.
  ModuleImage(std::string_view bytes, const Profile& gpu);

  // What the rules say of loading the module as a whole.
  CheckResult verdict() const;
  std::vector<std::string> kernel_names() const;
  // Absent if no image of the module has the kernel.
  std::optional<LoadedKernel> load(const std::string& name) const;
  std::vector<DeviceVariable> variables() const;

 private:
  std::vector<Kernel> read(const ReadOptions& options) const;
  std::optional<LoadedKernel> load_from_other_images(const std::string& name) const;
  void compile(LoadedKernel& loaded) const;

  const Profile& gpu_;
  MemorySource source_;
  Fatbin fatbin_;
  // The entry that `image_` came from, if there is a fatbin.
  std::optional<FatbinEntry> entry_;
  std::optional<Finding> missing_;
  std::string image_;
  // Shows a cubin's null calls and the alignment of its pointers. Empty if it is absent or large.
  std::string ptx_;
};

}  // namespace gpuprobe::dry
