#include "core/rules/check.hpp"

#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/kernels.hpp"
#include "service/limits.hpp"

namespace gpuprobe {
namespace {

Result<CheckResponse> check(const Call& call, const CheckRequest& request) {
  std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, request.gpus));
  const Count results = saturating_multiply(std::ssize(gpus), std::ssize(request.launches));
  if (results > kMostResults) {
    return too_large("launches times GPUs is ", results, ", and the limit is ", kMostResults);
  }
  for (Gpu& gpu : gpus) {
    if (!request.cuda_version) break;
    auto with_driver = std::make_shared<Profile>(*gpu);
    with_driver->cuda_version = request.cuda_version;
    gpu = std::move(with_driver);
  }
  KernelFinder kernels(call, request.kernels, request.build);
  GPUPROBE_TRY(kernels.expect(request.launches));
  const CheckOptions options{.runtime_version = request.runtime_version};
  CheckMeter meter(gpus.size());
  std::vector<Images> launched;
  launched.reserve(request.launches.size());
  for (const Launch& launch : request.launches) {
    if (Result<> sound = validate(launch); !sound) {
      return at(cat("launch ", &launch - request.launches.data() + 1), sound).error();
    }
    launched.push_back(GPUPROBE_TRY(kernels.find(launch.kernel)));
    GPUPROBE_TRY(meter.before(launch, launched.back()));
  }
  CheckResponse response;
  response.results.reserve(results);
  for (std::size_t i = 0; i < launched.size(); ++i) {
    const std::optional<std::string>& build = kernels.build_of(request.launches[i].kernel);
    for (const Gpu& gpu : gpus) {
      response.results.push_back(check_images(*gpu, launched[i], request.launches[i], options));
      response.results.back().build = build;
      GPUPROBE_TRY(meter.after(response.results.back()));
    }
  }
  return response;
}

}  // namespace

constinit const Method kCheckMethod = method<CheckRequest, check>(Role::kReader);

}  // namespace gpuprobe
