#include <cstdlib>

#include "core/search/tuner.hpp"
#include "io/records_file.hpp"
#include "io/tuner_export.hpp"
#include "io/tuner_results.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpuprobe;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const Result<TunerResults> results = read_tuner_results(text);
  if (!results || !read_tuner_choices(text)) return 0;
  const TunerImport options{.has_spec = [](const std::string&) -> Result<bool> { return false; }};
  const Result<std::string> exported = export_of_tuner_results(text, options);
  if (exported && !read_records(*exported)) std::abort();
  Tuner tuner(results->space, conventional_blocks(results->space), 4, 0);
  while (const auto next = tuner.next_trial())
    tuner.report(*next, results->outcomes[*next].time_ms, "");
  return 0;
}
