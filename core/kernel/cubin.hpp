#pragma once

#include <gpuprobe/result.hpp>

#include "core/kernel/read_options.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {

// A cubin's kernels, with their resources as the driver would report them.
Result<std::vector<Kernel>> read_cubin(std::string_view bytes, const ReadOptions& options = {});

// Whether a cubin that starts like this may hold the named kernel. Absent if more is needed to
// tell. It lets a search pass over most of a library without unpacking it.
std::optional<bool> may_hold_kernel(std::string_view start, std::string_view name);

// A number that is the same for cubins with the same kernels, from a cubin's start. Absent if the
// start does not hold all of the names.
std::optional<std::size_t> hash_kernel_names(std::string_view start);

}  // namespace gpuprobe
