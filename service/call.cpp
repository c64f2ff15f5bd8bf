#include "service/call.hpp"

#include <algorithm>

#include "core/base/try.hpp"

namespace gpuprobe {

Result<std::vector<Record>> Call::find(Query query) const {
  query.viewer = caller.owner;
  std::vector<Record> records = GPUPROBE_TRY(store.find(query));
  std::stable_partition(records.begin(), records.end(),
                        [](const Record& record) { return record.owner.empty(); });
  return records;
}

Result<std::vector<Choice>> Call::choices_for(const std::string& subject) const {
  std::vector<Choice> choices;
  if (subject.empty()) return choices;
  for (Record& record : GPUPROBE_TRY(find({.kinds = {RecordKind::kChoice}, .subject = subject}))) {
    choices.push_back(std::move(*record.choice));
  }
  return choices;
}

}  // namespace gpuprobe
