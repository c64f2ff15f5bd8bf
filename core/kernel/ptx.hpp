#pragma once

#include <gpuprobe/result.hpp>
#include <span>

#include "core/kernel/read_options.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {

// Whether a file that starts like this is PTX.
bool is_ptx(std::string_view start);

// The kernels of a PTX module. Their registers are unknown, since the driver compiles them.
Result<std::vector<Kernel>> read_ptx(std::string_view text, const ReadOptions& options = {});

// Gives each cubin kernel what the nearest PTX of that name shows: a null call, dropped code,
// recursion and the alignment of its pointers.
void add_ptx_facts(std::span<const Kernel> sources, std::span<Kernel> kernels);

}  // namespace gpuprobe
