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

}  // namespace gpuprobe
