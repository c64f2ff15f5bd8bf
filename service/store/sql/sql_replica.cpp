// SqlStore's part in a fleet.
#include "core/base/try.hpp"
#include "service/store/sql/sql_store.hpp"
#include "service/store/sql/writer.hpp"

namespace gpuprobe {
namespace {

std::string counter_of(std::string_view name, const std::string& host) {
  return cat(name, host.empty() ? "" : ":", host);
}

}  // namespace

Result<Written> SqlStore::merge(std::span<const Record> records,
                                const std::optional<SyncPlace>& place) {
  Stamp stamp = stamp_now("");
  stamp.action = Action::kSync;
  if (!records.empty()) stamp.author = records.front().author;
  return change(stamp, [&](Writer& writer) -> Result<> {
    const Count before = writer.revision();
    GPUPROBE_TRY(writer.merge(records));
    if (!place) return {};
    GPUPROBE_TRY(writer.set_counter(counter_of("pairing", place->host), place->pairing));
    GPUPROBE_TRY(writer.set_counter(counter_of("received", place->host), place->received));
    // What came from the hub need not be sent back. It is skipped unless earlier changes of this
    // node are still waiting to be sent.
    return writer.set_counter(counter_of("sent", place->host),
                              place->sent == before ? writer.revision() : place->sent);
  });
}

Result<SyncPlace> SqlStore::place(const std::string& host) {
  return SyncPlace{GPUPROBE_TRY(counter(counter_of("pairing", host))),
                   GPUPROBE_TRY(counter(counter_of("sent", host))),
                   GPUPROBE_TRY(counter(counter_of("received", host))), host};
}

Result<Count> SqlStore::identity() {
  Count identity = 0;
  GPUPROBE_TRY(pool_.write_alone([&](Connection& connection) -> Result<> {
    identity =
        GPUPROBE_TRY(read_counter(connection, "identity")) ^ GPUPROBE_TRY(connection.epoch());
    return {};
  }));
  return identity;
}

Result<std::vector<std::string>> SqlStore::gpus_of_choices() {
  std::vector<std::string> gpus;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) {
    gpus.clear();
    // A choice's title ends with its GPU.
    return connection.run(
        "SELECT DISTINCT title FROM records WHERE kind = 'choice' AND deleted = 0 AND owner = ''",
        {}, [&](Columns row) { gpus.emplace_back(row[0].substr(row[0].rfind('\n') + 1)); });
  }));
  return gpus;
}

}  // namespace gpuprobe
