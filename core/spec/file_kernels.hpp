#pragma once

#include "core/kernel/index.hpp"

// What a spec keeps of the kernels in its `kernel.file`.
namespace gpuprobe {

// One kernel's images. PTX does not show how much stack its callees and spills will take, so it is
// given the largest stack of any image.
std::vector<Kernel> images_for_spec(const KernelIndex::Group& kernel);

// For Spec::file_kernels. A library has thousands of kernels, so this keeps one image for each
// module and target, with the largest stack and all of the calls of that module's kernels. Modules
// that take no memory are left out.
std::vector<Kernel> memory_by_module(std::span<const KernelIndex::Group* const> kernels);

}  // namespace gpuprobe
