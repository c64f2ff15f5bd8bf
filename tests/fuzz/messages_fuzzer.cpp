// The decoders of JSON and Protobuf, and then the rules on whatever they accept.
#include "core/device/facts.hpp"
#include "core/rules/check.hpp"
#include "core/suggest/planner.hpp"
#include "io/json.hpp"
#include "proto/wire.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpuprobe;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  CheckRequest request;
  const Shape& shape = kShape<CheckRequest>;
  if (!(bytes.starts_with('{') ? read_json(bytes, shape, &request)
                               : decode_proto(bytes, shape, &request)))
    return 0;
  static_cast<void>(parse_dim3(to_json(request) + encode_proto(kShape<CheckRequest>, &request)));
  if (request.gpus.empty() || request.kernels.empty() || request.launches.empty()) return 0;
  Profile gpu = request.gpus[0].profile.value_or(Profile{});
  const Kernel& kernel = request.kernels[0];
  const Launch& launch = request.launches[0];
  if (!validate(gpu) || !validate(kernel) || !validate(launch)) return 0;
  fill_from_architecture(gpu);
  check_launch(gpu, kernel, launch);
  Plan plan;
  if (const Result<Planner> planner = Planner::make(gpu, kernel, {})) {
    planner->plan({.elements = launch.grid.value_or(Dim3{}),
                   .shared_per_thread = launch.dynamic_shared,
                   .grid_stride = launch.non_portable_cluster,
                   .cooperative = launch.cooperative},
                  plan);
  }
  return 0;
}
