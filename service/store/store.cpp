#include "service/store/store.hpp"

#include "core/base/try.hpp"
#include "service/local_gpus.hpp"

namespace gpuprobe {
namespace {

Result<RecordPage> gather(Store& store, const Query& query) {
  RecordPage page;
  page.more = GPUPROBE_TRY(
      store.scan(query, [&](Record&& record) { page.records.push_back(std::move(record)); }));
  return page;
}

}  // namespace

Stamp stamp_now(std::string owner) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {std::move(owner), node_name(), now / std::chrono::milliseconds(1)};
}

Result<Written> Store::put(std::span<const Record> records, const Stamp& stamp) {
  return write(stamp, [&](Transaction& store) { return store.put(records, stamp.renew); });
}

Result<Written> Store::remove(std::span<const std::string> keys, const Stamp& stamp) {
  return write(stamp, [&](Transaction& store) { return store.remove(keys); });
}

Result<std::vector<Record>> Store::find(const Query& query) {
  return GPUPROBE_TRY(gather(*this, query)).records;
}

Result<RecordPage> Store::page(Query query) {
  query.most_bytes = kPageBytes;
  return gather(*this, query);
}

Result<Changes> Store::changes(Query query, Count seen, Count newest) {
  query.after_revision = seen;
  query.before_revision = newest + 1;
  query.with_deleted = true;
  RecordPage found = GPUPROBE_TRY(page(std::move(query)));
  const Count reached = found.more ? found.records.back().revision : newest;
  return Changes{std::move(found.records), reached};
}

}  // namespace gpuprobe
