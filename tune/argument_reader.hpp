#pragma once

#include <span>

#include "io/toml.hpp"
#include "tune/job.hpp"

namespace gpuprobe {

// Fills in the job's `parameters` and `arguments`. Its folder and outputs must be set. `names` are
// the spec's parameters, which expressions may use.
Result<> read_arguments(const toml::array& list, std::span<const std::string> names, TuneJob& job);

// The job's folder and the node's text, unless that is absolute. Empty without a node.
Result<std::string> path_of(const TuneJob& job, const toml::node* node);
// Leaves `number` alone if the key is absent.
Result<> read_amount(const toml::table& table, const char* key, double& number);

}  // namespace gpuprobe
