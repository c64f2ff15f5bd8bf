#pragma once

#include "service/admit.hpp"

namespace gpuprobe {

// From the batch, or else from the store. The error offers the nearest names.
Result<Spec> stored_spec(const Call& call, const Batch& batch, const std::string& name);

}  // namespace gpuprobe
