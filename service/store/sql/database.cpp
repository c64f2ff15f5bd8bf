#include "service/store/sql/database.hpp"

#include <charconv>
#include <random>

#include "core/base/try.hpp"
#include "service/store/sql/upgrade.hpp"

namespace gpuprobe {
namespace {

constexpr const char* kMigrations[] = {
#include "migrations.inc"
};
constexpr Count kSchemaVersion = std::ssize(kMigrations);

Result<Count> version_or_zero(Connection& connection) {
  return GPUPROBE_TRY(connection.has_table("counters")) ? schema_version(connection) : 0;
}

}  // namespace

Result<Count> schema_version(Connection& connection) {
  const Count version =
      GPUPROBE_TRY(connection.number("SELECT value FROM counters WHERE name = 'schema'"));
  if (version < 1) return unavailable("it is damaged, or another program's, and was left as it is");
  if (version <= kSchemaVersion) return version;
  return unavailable("a newer gpuprobe wrote it (schema ", version, "; this one knows ",
                     kSchemaVersion, "), so it was left as it is: upgrade gpuprobe");
}

Count to_count(std::string_view column) {
  Count value = 0;
  std::from_chars(column.data(), column.data() + column.size(), value);
  return value;
}

Result<Count> Connection::number(const std::string& sql, const SqlValues& parameters) {
  Count value = 0;
  GPUPROBE_TRY(run(sql, parameters, [&](Columns row) { value = to_count(row[0]); }));
  return value;
}

Result<bool> migrate(Connection& connection, bool create) {
  Count version = GPUPROBE_TRY(version_or_zero(connection));
  if (version == kSchemaVersion) return true;
  if (version == 0 && !create) return false;
  GPUPROBE_TRY(connection.begin());
  // Another process may have got there first.
  version = GPUPROBE_TRY(version_or_zero(connection));
  if (version == 0) {
    GPUPROBE_TRY(
        connection.run("CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL)"));
    std::random_device random;
    const Count identity = Count{random()} << 30 | random() | 1;
    GPUPROBE_TRY(connection.run(
        "INSERT INTO counters (name, value) VALUES ('schema', 0), ('identity', $1)", {identity}));
  }
  const bool has_old_records = version == 1;
  for (; version < kSchemaVersion; ++version)
    GPUPROBE_TRY(connection.run_script(kMigrations[version]));
  if (has_old_records) {
    GPUPROBE_TRY(complete_choices(connection));
    GPUPROBE_TRY(retitle_devices(connection));
  }
  GPUPROBE_TRY(connection.run("UPDATE counters SET value = $1 WHERE name = 'schema'", {version}));
  GPUPROBE_TRY(connection.run("COMMIT"));
  return true;
}

}  // namespace gpuprobe
