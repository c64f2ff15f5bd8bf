#include "core/spec/fit.hpp"

#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/limits.hpp"
#include "service/parameters.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostFittedGpus = 10'000;

// The solver keeps a copy of the kernel for each GPU.
constexpr Bytes kLargestFittedKernels = 512 * kMiB;

Result<std::vector<Profile>> profiles_for(const Call& call, std::span<const GpuRef> references) {
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, references));
  if (gpus.size() > kMostFittedGpus)
    return too_large("Fit takes at most ", kMostFittedGpus, " GPUs");
  std::vector<Profile> profiles;
  for (const Gpu& gpu : gpus) profiles.push_back(*gpu);
  return profiles;
}

Result<FitResponse> fit_values(const Call& call, const FitRequest& request) {
  if (!request.spec && request.name.empty())
    return invalid("give a spec or the name of a stored one");
  Spec spec = request.spec ? *request.spec : GPUPROBE_TRY(stored_spec(call, request.name));
  const std::vector<Profile> gpus = GPUPROBE_TRY(profiles_for(call, request.gpus));
  GPUPROBE_TRY(
      admit_kernels_times_gpus(footprint(spec.kernel.images), gpus.size(), kLargestFittedKernels));
  if (request.name.empty()) return fit(spec, gpus);
  spec.name = request.name;
  if (request.spec) GPUPROBE_TRY(admit(spec));
  const std::vector<Choice> choices = GPUPROBE_TRY(choices_for_spec(call, spec));
  return resolve(spec, gpus, {choices, request.elements});
}

}  // namespace

constinit const Method kFitMethod = method<FitRequest, fit_values>(Role::kReader);

}  // namespace gpuprobe
