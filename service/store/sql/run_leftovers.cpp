#include "service/store/sql/run_leftovers.hpp"

#include <unordered_set>

#include "core/base/try.hpp"
#include "service/store/sql/rows.hpp"

namespace gpuprobe {

Result<> drop_old_kernels_of_runs(Connection& connection, const std::string& owner) {
  constexpr Count kMostUnneededKernels = 10'000;
  // The concatenation keeps SQLite from preferring the index of kinds to that of marked records.
  const std::string marked =
      " FROM records WHERE from_run = 1 AND owner = $1 AND kind || '' = 'kernel'";
  if (GPUPROBE_TRY(connection.number("SELECT count(*)" + marked, {owner})) <= kMostUnneededKernels)
    return {};
  std::unordered_set<std::string> in_builds;
  for (const RecordRow& row :
       GPUPROBE_TRY(select_rows(connection, {.kinds = {RecordKind::kBinary}, .viewer = owner}))
           .rows) {
    const Result<Record> build = row.parse();
    // A damaged build might need any of them.
    if (!build) return {};
    for (const std::string& id : build->binary.value().kernels) in_builds.insert("kernel/" + id);
  }
  std::vector<std::string> unneeded;
  GPUPROBE_TRY(connection.run(
      "SELECT key" + marked +
          " AND NOT EXISTS (SELECT 1 FROM records AS choice WHERE choice.kind = 'choice' AND "
          "choice.subject = substr(records.key, length('kernel/') + 1)) ORDER BY revision DESC",
      {owner}, [&](Columns row) {
        if (std::string key(row[0]); !in_builds.contains(key)) unneeded.push_back(std::move(key));
      }));
  for (std::size_t i = kMostUnneededKernels; i < unneeded.size(); ++i) {
    GPUPROBE_TRY(
        connection.run("DELETE FROM records WHERE key = $1 AND owner = $2", {unneeded[i], owner}));
  }
  return {};
}

}  // namespace gpuprobe
