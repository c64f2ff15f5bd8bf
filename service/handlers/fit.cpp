#include "core/spec/fit.hpp"

#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/stored_spec.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostFittedGpus = 10'000;

// Only the caller's own free memory counts. The probe's has not paid for the program's context,
// and changes with whatever else runs at the moment.
Result<std::vector<Profile>> profiles_for(const Call& call, std::span<const GpuRef> references) {
  std::vector<Profile> profiles;
  for (std::size_t i = 0; i < std::max<std::size_t>(1, references.size()); ++i) {
    const auto one = references.subspan(i, references.empty() ? 0 : 1);
    for (const Gpu& gpu : GPUPROBE_TRY(resolve_gpus(call, one))) {
      profiles.push_back(*gpu);
      if (one.empty() || !(one[0].profile || one[0].free_memory))
        profiles.back().free_memory.reset();
    }
    if (profiles.size() > kMostFittedGpus) {
      return too_large("Fit takes at most ", kMostFittedGpus, " GPUs");
    }
  }
  return profiles;
}

Result<FitResponse> fit_values(const Call& call, const FitRequest& request) {
  if (request.spec.has_value() != request.name.empty()) {
    return invalid("give either a spec or the name of a stored one");
  }
  const Spec spec =
      request.spec ? *request.spec : GPUPROBE_TRY(stored_spec(call, {}, request.name));
  const std::vector<Profile> gpus = GPUPROBE_TRY(profiles_for(call, request.gpus));
  if (request.spec) return fit(spec, gpus);
  const std::vector<Choice> choices = GPUPROBE_TRY(call.choices_for(spec.name));
  return resolve(spec, gpus, {choices, request.elements});
}

}  // namespace

constinit const Method kFitMethod = method<FitRequest, fit_values>(Role::kReader);

}  // namespace gpuprobe
