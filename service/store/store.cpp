#include "service/store/store.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

Result<RecordPage> gather(Store& store, const Query& query) {
  RecordPage page;
  page.more = GPUPROBE_TRY(
      store.scan(query, [&](Record&& record) { page.records.push_back(std::move(record)); }));
  return page;
}

}  // namespace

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
