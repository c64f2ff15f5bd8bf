#pragma once

#include <gpuprobe/types/explain.hpp>
#include <span>

namespace gpuprobe {

// Ranks the causes of the failure in a log. With no `gpus`, the log's own GPU is used.
ExplainResponse explain(std::string_view log, std::span<const Profile> gpus = {},
                        std::span<const Kernel> kernels = {});

}  // namespace gpuprobe
