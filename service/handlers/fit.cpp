#include "core/spec/fit.hpp"

#include <algorithm>

#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/limits.hpp"
#include "service/parameters.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostFittedGpus = 10'000;

// The solver keeps a copy of the kernel for each GPU.
constexpr Bytes kLargestFittedKernels = 512 * kMiB;

// The GPUs to solve for, and how many cards each stands for.
struct FittedGpus {
  std::vector<Profile> profiles;
  std::vector<Count> counts;
};

bool names_stored(const GpuRef& reference) {
  return !reference.profile && reference.listing.empty() && lower(trim(reference.name)) == "stored";
}

Result<> add_stored(const Call& call, const GpuRef& reference, FittedGpus& gpus) {
  for (auto& [gpu, count] : GPUPROBE_TRY(grouped_stored_gpus(call))) {
    GpuRef card = reference;
    if (card.free_memory && gpu.global_memory)
      card.free_memory = std::min(card.free_memory.value(), gpu.global_memory.value());
    card.profile = std::move(gpu);
    gpus.profiles.push_back(*GPUPROBE_TRY(resolve_gpus(call, {&card, 1})).front());
    gpus.counts.push_back(count);
  }
  return {};
}

Result<FittedGpus> gpus_to_fit(const Call& call, std::span<const GpuRef> references) {
  // Each reading of a large fleet takes a second.
  if (std::ranges::count_if(references, names_stored) > 1)
    return invalid("give the GPU 'stored' only once");
  FittedGpus gpus;
  const auto add_each = [&](std::span<const GpuRef> some) -> Result<> {
    const std::vector<Gpu> found = GPUPROBE_TRY(resolve_gpus(call, some));
    for (std::size_t i = 0; i < found.size() && i <= kMostFittedGpus; ++i)
      gpus.profiles.push_back(*found[i]);
    gpus.counts.resize(gpus.profiles.size(), 1);
    return {};
  };
  const std::size_t stored = std::ranges::find_if(references, names_stored) - references.begin();
  if (stored > 0 || references.empty()) GPUPROBE_TRY(add_each(references.first(stored)));
  if (stored < references.size()) GPUPROBE_TRY(add_stored(call, references[stored], gpus));
  if (stored + 1 < references.size()) GPUPROBE_TRY(add_each(references.subspan(stored + 1)));
  if (gpus.profiles.size() <= kMostFittedGpus) return gpus;
  return too_large("Fit takes at most ", kMostFittedGpus, " GPUs; equal stored ones count once");
}

Result<FitResponse> solve_for(const Call& call, const FitRequest& request, Spec spec,
                              std::span<const Profile> gpus) {
  GPUPROBE_TRY(
      admit_kernels_times_gpus(footprint(spec.kernel.images), gpus.size(), kLargestFittedKernels));
  if (request.name.empty()) return fit(spec, gpus);
  spec.name = request.name;
  if (request.spec) GPUPROBE_TRY(admit(spec));
  // An answer that never looked as far as the last of the fastest measurements is the same as it
  // would be with all of them.
  constexpr Count kFastestRead = 2048;
  Count depth = 0;
  std::vector<Choice> choices = GPUPROBE_TRY(choices_for_spec(call, spec, kFastestRead));
  Result<FitResponse> answer = resolve(spec, gpus, {choices, request.elements, &depth});
  if (!answer || depth < kFastestRead) return answer;
  choices = GPUPROBE_TRY(choices_for_spec(call, spec, std::nullopt));
  return resolve(spec, gpus, {choices, request.elements});
}

Result<FitResponse> fit_values(const Call& call, const FitRequest& request) {
  if (!request.spec && request.name.empty())
    return invalid("give a spec or the name of a stored one");
  Spec spec = request.spec ? *request.spec : GPUPROBE_TRY(stored_spec(call, request.name));
  const FittedGpus gpus = GPUPROBE_TRY(gpus_to_fit(call, request.gpus));
  FitResponse response = GPUPROBE_TRY(solve_for(call, request, std::move(spec), gpus.profiles));
  for (std::size_t i = 0; i < response.results.size(); ++i) {
    if (gpus.counts[i] > 1) response.results[i].gpu_count = gpus.counts[i];
  }
  return response;
}

}  // namespace

constinit const Method kFitMethod = method<FitRequest, fit_values>(Role::kReader);

}  // namespace gpuprobe
