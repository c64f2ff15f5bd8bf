#pragma once

#include <gpuprobe/types/check.hpp>
#include <list>

#include "core/kernel/cubin_details.hpp"
#include "core/kernel/fatbin.hpp"
#include "core/kernel/variables.hpp"
#include "run/dry/gpu/kernel_finder.hpp"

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
  // Set if it does nothing on this card, though it has code for another.
  std::optional<Finding> empty_warning;
};

// The one image of a module that a card loads. Not thread-safe.
class ModuleImage {
 public:
  // `bytes` is a fatbin, a cubin or PTX, and must outlive this. Fails if it is none of them.
  // `parts` are the fatbins that it was linked from, which the driver can link again from their
  // PTX.
  ModuleImage(std::string_view bytes, const Profile& gpu,
              std::span<const std::string_view> parts = {});

  // What the rules say of loading the module as a whole.
  CheckResult verdict() const;
  std::vector<std::string> kernel_names() const;
  // Absent if no image of the module has the kernel.
  std::optional<LoadedKernel> load(const std::string& name) const;
  std::vector<DeviceVariable> variables() const;

 private:
  std::vector<Kernel> kernels_in_outline() const;
  std::vector<Kernel> kernels_named(const std::string& name) const;
  std::vector<Kernel> with_entry_facts(std::vector<Kernel> kernels) const;
  std::vector<Kernel> every_image_of(const std::string& name) const;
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
  // Only where the linked module has no image for the card.
  std::list<ModuleImage> parts_;
  // What earlier loads have read of `image_` and `ptx_`.
  mutable KernelFinder in_image_;
  mutable KernelFinder in_ptx_;
  mutable std::optional<CubinDetails> details_;
};

}  // namespace gpuprobe::dry
