// A stored record that another version wrote. Its first line is its key, and the rest is its body.
#include <cstdlib>

#include "core/base/text.hpp"
#include "io/record_body.hpp"
#include "io/record_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  std::string_view body(data, size);
  const std::optional<RecordKind> kind = kind_in_key(take_line(body));
  Record record;
  if (!kind || !read_body(body, kind.value(), record) || count_bodies(record) != 1) return 0;
  if (record.choice) infer_how(record.choice.value());
  describe_version(record);

  // What was read can be stored and read again, and no unknown field appears from nowhere.
  Record again;
  if (!read_body(body_json(record), kind.value(), again)) std::abort();
  for (const auto& [pointer, value] : again.unknown_fields) {
    if (!record.unknown_fields.contains(pointer)) std::abort();
  }
  return 0;
}
