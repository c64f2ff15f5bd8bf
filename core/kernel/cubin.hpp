#pragma once

#include <gpuprobe/result.hpp>

#include "core/kernel/read_options.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {

// A cubin's kernels, with their resources as the driver would report them.
Result<std::vector<Kernel>> read_cubin(std::string_view bytes, const ReadOptions& options = {});

}  // namespace gpuprobe
