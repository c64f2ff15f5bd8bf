// What a watched program writes for `gpuprobe run`. The program can overwrite its own counters, so
// the input's bytes serve as those too.
#include <cstring>

#include "core/base/text.hpp"
#include "io/json.hpp"
#include "run/report/tally.hpp"
#include "run/report/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  Tally tally;
  for (std::string_view lines(data, size); !lines.empty();) {
    Result<GuardEvent> event = from_json<GuardEvent>(take_line(lines));
    const Report* report = event ? tally.add(*std::move(event)) : nullptr;
    if (report != nullptr) report_text(*report);
  }
  std::vector<Count> counters(size / sizeof(Count) + 1);
  std::memcpy(counters.data(), data, size);
  summary_text(tally.count([&](const std::string&) { return counters; }));
  tally.times();
  return 0;
}
