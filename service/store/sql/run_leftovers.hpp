#pragma once

#include "service/store/sql/database.hpp"

// Every run stores its program's build and the kernels that it launched, though nobody asked for
// them. The column `from_run` marks those records until someone stores them on purpose.
namespace gpuprobe {

// Deletes the owner's marked kernels, but for the newest ones and those that a build or a stored
// value needs.
Result<> drop_old_kernels_of_runs(Connection& connection, const std::string& owner);

}  // namespace gpuprobe
