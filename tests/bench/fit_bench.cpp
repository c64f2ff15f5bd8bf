#include <benchmark/benchmark.h>

#include "core/device/catalog.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/ranking.hpp"
#include "core/spec/trial.hpp"
#include "io/spec_file.hpp"

namespace gpuprobe {
namespace {

// Each spec has 1,000 x 1,000 combinations.
Spec spec_with(std::string_view top, std::string_view rest) {
  return *parse_spec(std::string(top) +
                     "\n[parameters]\nA = {min = 1, max = 1000}\nB = {min = 1, max = 1000}\n" +
                     std::string(rest));
}

constexpr const char* kLikeHvm =
    "[kernel]\nregisters = 48\nstatic_shared = 1040\nstack = 4648\n[launch]\nblock = 128\n"
    "dynamic_shared = 'A * 1024'\nglobal_memory = 'B * 200_000_000'";
constexpr const char* kScrambled =
    "[kernel]\nregisters = '16 + A * 31 % 240'\n[launch]\nblock = '200 + B * 37 % 800'\n"
    "dynamic_shared = '40_000 + (A * 7919 + B) % 200_000'\n"
    "global_memory = '(200_000 - (A * 7919 + B) % 200_000) * 900_000'";
constexpr const char* kCooperative =
    "[kernel]\nregisters = 64\n[launch]\ncooperative = true\ngrid = 'A'\nblock = 'B'\n"
    "dynamic_shared = '30_000 + B * 40'";
constexpr const char* kNothingFits = "[launch]\nblock = 64\ndynamic_shared = '300_000 + A + B'";

void whole_catalog(benchmark::State& state, const char* top, const char* rest) {
  const Spec spec = spec_with(top, rest);
  for (auto _ : state) {
    const Result<FitResponse> response = fit(spec, catalog());
    if (!response) return state.SkipWithError(response.error().message.c_str());
  }
}
BENCHMARK_CAPTURE(whole_catalog, like_hvm, "", kLikeHvm)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(whole_catalog, product, "maximize = ['A * B']", kLikeHvm)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(whole_catalog, scrambled, "constraints = ['(A + B) % 3 != 1']", kScrambled)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(whole_catalog, cooperative, "", kCooperative)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(whole_catalog, nothing_fits, "", kNothingFits)->Unit(benchmark::kMillisecond);

// The plain way, for one card: ask the rules about each point until one passes.
void one_card_without_the_prefilter(benchmark::State& state) {
  const CompiledSpec spec = *CompiledSpec::of(spec_with("", kLikeHvm));
  const Profile gpu = *find_model("1080 ti");
  Trial trial(spec, gpu);
  for (auto _ : state) {
    benchmark::DoNotOptimize(Ranking::of(spec)->for_each([&](const Point&, const Demand& demand) {
      return trial.check(demand).verdict != Verdict::kOk;
    }));
  }
}
BENCHMARK(one_card_without_the_prefilter)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace gpuprobe
