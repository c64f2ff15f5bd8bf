#include "core/rules/check.hpp"
#include "core/rules/curves.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/kernels.hpp"
#include "service/limits.hpp"

namespace gpuprobe {
namespace {

Result<OccupancyResponse> occupancy(const Call& call, const OccupancyRequest& request) {
  constexpr std::size_t kMostTables = 1000;
  const Launch& launch = request.launch;
  GPUPROBE_TRY(validate(launch));
  if (!launch.block || volume(*launch.block) == 0) return invalid("occupancy needs a block");
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, request.gpus));
  if (gpus.size() > kMostTables) return too_large("occupancy takes at most ", kMostTables, " GPUs");
  KernelFinder kernels(call, request.kernels, request.build);
  const Images images = GPUPROBE_TRY(kernels.find(launch.kernel));
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint_of(images), gpus.size()));
  OccupancyResponse response{.build = kernels.build_of(launch.kernel)};
  for (const Gpu& gpu : gpus) {
    Judgement judgement;
    const Kernel* kernel = choose_image(*gpu, images, judgement);
    response.results.push_back(
        kernel == nullptr
            ? OccupancyResult{.gpu = gpu->name}
            : occupancy_curves(*gpu, *kernel, volume(*launch.block), launch.dynamic_shared));
    if (kernel == nullptr) continue;
    OccupancyResult& result = response.results.back();
    result.threads = volume(*launch.block);
    result.registers = kernel->registers;
    result.dynamic_shared = launch.dynamic_shared;
  }
  return response;
}

}  // namespace

constinit const Method kOccupancyMethod = method<OccupancyRequest, occupancy>(Role::kReader);

}  // namespace gpuprobe
