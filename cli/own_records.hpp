#pragma once

#include "cli/session.hpp"

// A user's own database is no longer read once the machine has a daemon.
namespace gpuprobe {

struct Migration {
  Count copied = 0;
  // Always empty, since a value that no longer applies is copied too.
  std::vector<std::string> refused;
  std::string from;
  std::string store;
};
GPUPROBE_FIELDS(Migration, copied, refused, from, store)

// Copies the records that the session's store lacks. The database is left as it is.
Result<Migration> migrate_own_records(Session& session);

// Says how to do that, if the machine's daemon answered and lacks some. It never fails.
void mention_own_records(Session& session);

}  // namespace gpuprobe
