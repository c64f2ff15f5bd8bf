#pragma once

#include <functional>
#include <gpuprobe/types/kernel.hpp>
#include <span>

#include "core/kernel/package.hpp"

// Builds share the record of a kernel whose code is the same. What depends on the file around the
// kernel, such as its module and toolkit, is kept with each build.
namespace gpuprobe {

// The record of one build of a program. Its kernels are in the order that they were read.
Binary build_of(std::string program, std::span<const Kernel> kernels);

// The kernel as builds share it.
Kernel without_place(Kernel kernel);

// Gives a shared kernel what `place` says of it. `place` is from the build's parts.
Kernel placed(Kernel kernel, const Kernel& place);

// Visits the id of each kernel in order. The place is null in a build that was stored without them.
void for_each_kernel(const Binary& build,
                     const std::function<void(const std::string& id, const Kernel* place)>& visit);

// Moves the packages' kernels to the end of `kernels`, and returns which file held each.
std::vector<PackagedFile> unpack(std::vector<Package> packages, std::vector<Kernel>& kernels);

// The reverse, for a build and its `images`. Those that no file claims are one package.
void for_each_package(const Binary& build, std::span<const Kernel> images,
                      const std::function<void(const Package&)>& visit);

}  // namespace gpuprobe
