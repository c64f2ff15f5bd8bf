#include "core/spec/file_kernels.hpp"

#include <algorithm>

#include "core/rules/memory_account.hpp"

namespace gpuprobe {
namespace {

void give_ptx_the_largest_stack(std::vector<Kernel>& images) {
  std::optional<Bytes> largest;
  for (const Kernel& image : images) largest = std::max(largest, image.stack);
  for (Kernel& image : images) {
    if (image.image == ImageKind::kPtx && largest > kDefaultStack) image.stack = largest;
  }
}

bool takes_memory(const Kernel& image) {
  return image.stack > kDefaultStack || image.module_globals > 0 || image.calls_printf ||
         image.calls_malloc;
}

}  // namespace

std::vector<Kernel> images_for_spec(const KernelIndex::Group& kernel) {
  std::vector<Kernel> images;
  for (const Kernel* image : kernel) images.push_back(*image);
  give_ptx_the_largest_stack(images);
  return images;
}

std::vector<Kernel> memory_by_module(std::span<const KernelIndex::Group* const> kernels) {
  std::map<Count, std::vector<Kernel>> modules;
  for (const KernelIndex::Group* kernel : kernels) {
    for (const Kernel* image : *kernel) {
      std::vector<Kernel>& targets = modules[image->module];
      auto target = std::ranges::find(targets, image->arch, &Kernel::arch);
      if (target == targets.end()) {
        target = targets.insert(target, {.name = image->name,
                                         .arch = image->arch,
                                         .image = image->image,
                                         .module = image->module,
                                         .module_globals = image->module_globals});
      }
      if (image->stack > target->stack) {
        target->name = image->name;
        target->stack = image->stack;
      }
      target->calls_printf |= image->calls_printf;
      target->calls_malloc |= image->calls_malloc;
    }
  }
  std::vector<Kernel> images;
  for (auto& [module, targets] : modules) {
    if (std::ranges::none_of(targets, takes_memory)) continue;
    give_ptx_the_largest_stack(targets);
    images.insert(images.end(), targets.begin(), targets.end());
  }
  return images;
}

}  // namespace gpuprobe
