#pragma once

#include <algorithm>
#include <gpuprobe/types/device.hpp>
#include <gpuprobe/types/kernel.hpp>
#include <span>

namespace gpuprobe {

// One kernel, as compiled for each of its targets. A module's images are next to each other.
using Images = std::span<const Kernel* const>;

inline bool is_one_module(Images images) {
  const auto differs = [&](const Kernel* image) { return image->module != images.front()->module; };
  return std::ranges::none_of(images, differs);
}

// The images of each module that holds the kernel.
std::vector<Images> split_modules(Images images);

// The modules that must each work on this GPU. Libraries keep one module for each architecture and
// load the one that suits, so modules of one family that share no target are joined into one.
std::vector<std::vector<const Kernel*>> modules_for(const Profile& gpu, Images images);

}  // namespace gpuprobe
