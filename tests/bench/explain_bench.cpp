// Explaining a 100 MB log, beside one search of it for a fixed phrase.
#include <benchmark/benchmark.h>

#include "core/base/text.hpp"
#include "core/explain/explain.hpp"

namespace gpuprobe {
namespace {

std::string log_of(std::string_view line) {
  std::string log;
  for (Count step = 0; log.size() < 100'000'000; ++step)
    log += cat("[step ", step, "] ", line, '\n');
  return log + "RuntimeError: CUDA error: too many resources requested for launch\n";
}

constexpr std::string_view kQuiet =
    "loss=2.3026 lr=3e-4 tokens/s=48211 saving to /data/checkpoints";
constexpr std::string_view kNoisy = "NVIDIA RTX 3060: CUDA error: invalid argument, grid (1, 2, 3)";

void explain_log(benchmark::State& state, std::string_view line) {
  const std::string log = log_of(line);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(explain(log));
}
BENCHMARK_CAPTURE(explain_log, quiet, kQuiet)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(explain_log, errors_on_every_line, kNoisy)->Unit(benchmark::kMillisecond);

void find_one_phrase(benchmark::State& state) {
  const std::string log = log_of(kQuiet);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(log.find("too many resources"));
}
BENCHMARK(find_one_phrase)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace gpuprobe
