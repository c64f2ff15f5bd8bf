#pragma once

#include "cli/check/gpu_result.hpp"

namespace gpuprobe {

// Is given each item in order, with one result for each GPU.
using ResultSink = std::function<void(const CheckItem& item, std::span<GpuResult> results)>;

// The service checks the kernels that it stores. Those in hand are passed to the same function of
// the rules here, since a library has too many to send. `build` is as in CheckRequest.
Result<> check_in_batches(Session& session, CheckInput& input, std::span<const Profile> gpus,
                          const ResultSink& sink, const std::optional<std::string>& build);

}  // namespace gpuprobe
