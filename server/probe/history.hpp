#pragma once

#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// Stores each GPU that differs from its newest stored profile, and logs what changed. With
// `renew` the others are stored again too.
Result<> record_history(Store& store, std::span<const Gpu> gpus, bool renew);

}  // namespace gpuprobe
