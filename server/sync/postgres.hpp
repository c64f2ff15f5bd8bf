#pragma once

#include "service/store/sql/database.hpp"

namespace gpuprobe {

// `settings` is a libpq URI or "key=value" string; what it leaves out comes from the PG variables.
Result<Database> postgres_database(const std::string& settings,
                                   std::chrono::milliseconds patience = kDaemonPatience);

}  // namespace gpuprobe
