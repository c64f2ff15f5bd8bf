// One estimate of the model. bind() makes a table of them, and a request with dynamic shared memory
// a few.
#include <benchmark/benchmark.h>

#include "core/device/catalog.hpp"
#include "core/suggest/model.hpp"

namespace gpuprobe {
namespace {

void estimate_one_candidate(benchmark::State& state) {
  const Profile gpu = *find_model("H100 80GB HBM3");
  const Kernel kernel{.traits =
                          CodeTraits{.per_thread = {.instructions = 100}, .block_items = 256}};
  Count elements = 1 << 20;
  for (auto _ : state) benchmark::DoNotOptimize(estimate_time(gpu, kernel, {256, 8, ++elements}));
}
BENCHMARK(estimate_one_candidate);

}  // namespace
}  // namespace gpuprobe
