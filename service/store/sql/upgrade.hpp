#pragma once

#include "service/store/sql/database.hpp"

namespace gpuprobe {

// The part of the migration to schema 2 that SQL cannot do. It gives each choice what was implicit:
// how it was written, its kernel's name, and the code that its spec was read from.
Result<> complete_choices(Connection& connection);

// Also for schema 2: gives each device the title that searches and the count of drivers read.
Result<> retitle_devices(Connection& connection);

}  // namespace gpuprobe
