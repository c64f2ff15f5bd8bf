#include "core/search/tuner.hpp"
#include "io/tuner_results.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpuprobe;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const Result<TunerResults> results = read_tuner_results(text);
  if (!results || !read_tuner_records(text)) return 0;
  Tuner tuner(results->space, conventional_blocks(results->space), 4, 0);
  while (const auto next = tuner.next_trial())
    tuner.report(*next, results->outcomes[*next].time_ms, "");
  return 0;
}
