#pragma once

#include <set>

#include "io/records_file.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {

inline Record numbered_kernel(Count number, std::size_t padding = 0) {
  return {.kernel = Kernel{
              .name = cat("k", number), .demangled = std::string(padding, 'x'), .id = cat(number)}};
}

inline Outcome import_kernel(const Home& home, Count number, std::size_t padding = 0) {
  const std::vector records{numbered_kernel(number, padding)};
  return home.gpuprobe({"import", home.write(cat(number, ".json"), write_records(records))});
}

inline std::set<std::string> stored_keys(const Home& home) {
  std::set<std::string> keys;
  for (const Record& record : must(SqlStore(sqlite_database(home.path("gpuprobe.db"))).find({})))
    keys.insert(record.key);
  return keys;
}

inline void run_sql(const Home& home, const std::string& sql) {
  must(must(sqlite_database(home.path("gpuprobe.db")).connect(true))->run_script(sql));
}

}  // namespace gpuprobe::testing
