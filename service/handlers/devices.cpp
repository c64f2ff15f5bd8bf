#include <gpuprobe/types/database.hpp>
#include <unordered_set>

#include "core/device/catalog.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

Result<DevicesResponse> devices(const Call& call, const DevicesRequest& request) {
  DevicesResponse response;
  if (!request.search.empty()) {
    if (!request.gpus.empty()) return invalid("give gpus or search, not both");
    response.devices = search_catalog(request.search);
    return response;
  }
  if (!request.gpus.empty()) {
    for (const Gpu& gpu : GPUPROBE_TRY(resolve_gpus(call, request.gpus)))
      response.devices.push_back(*gpu);
    return response;
  }
  const auto outcome = call.local.latest();
  call.local.refresh_soon();
  response.probe_error = outcome->error;
  for (std::size_t i = 0; i < outcome->gpus.size(); ++i) {
    response.devices.emplace_back(*outcome->gpus[i]).free_memory = outcome->free_memory[i];
  }
  return response;
}

Result<DriversResponse> count_drivers(const Call& call, const DriversRequest&) {
  const std::vector<RecordHead> profiles =
      GPUPROBE_TRY(call.store.heads({.kinds = {RecordKind::kDevice}, .viewer = call.caller.owner}));
  DriversResponse response;
  std::unordered_set<std::string_view> counted_gpus;
  for (auto newest = profiles.rbegin(); newest != profiles.rend(); ++newest) {
    const std::string driver(probed_driver_in(newest->title));
    if (counted_gpus.insert(newest->subject).second && !driver.empty()) ++response.gpus[driver];
  }
  return response;
}

}  // namespace

constinit const Method kDriversMethod = method<DriversRequest, count_drivers>(Role::kAnonymous);
constinit const Method kDevicesMethod = method<DevicesRequest, devices>(Role::kAnonymous);

}  // namespace gpuprobe
