#include "run/dry/gpu/kernel_finder.hpp"

#include <utility>

#include "core/kernel/cubin.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/ptx.hpp"

namespace gpuprobe::dry {

Result<std::vector<Kernel>> read_image(std::string_view image, const ReadOptions& options) {
  if (image.empty()) return std::vector<Kernel>{};
  return Elf::is_cubin(image) ? read_cubin(image, options) : read_ptx(image, options);
}

Result<std::vector<Kernel>> KernelFinder::find(std::string_view image, const std::string& name) {
  constexpr Count kSearchesBeforeReadingAll = 32;
  if (++searches_ == kSearchesBeforeReadingAll) {
    // If some other kernel cannot be read, the searches go on as before.
    if (Result<std::vector<Kernel>> kernels = read_image(image, {})) {
      auto& by_name = all_.emplace();
      for (Kernel& kernel : *kernels) by_name[kernel.name].push_back(std::move(kernel));
    }
  }
  if (!all_) return read_image(image, {.name = name});
  const auto found = all_->find(name);
  return found == all_->end() ? std::vector<Kernel>{} : found->second;
}

}  // namespace gpuprobe::dry
