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
  // A tuner's results can be 100,000 choices, and a record is ten times the size of one.
  std::vector<Choice> own;
  GPUPROBE_TRY(
      store.scan({.kinds = {RecordKind::kChoice}, .subject = subject, .viewer = caller.owner},
                 [&](Record&& record) {
                   (record.owner.empty() ? choices : own).push_back(*std::move(record.choice));
                 }));
  std::ranges::move(own, std::back_inserter(choices));
  return choices;
}

}  // namespace gpuprobe
