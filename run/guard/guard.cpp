#include "run/guard/guard.hpp"

#include "cuda/devices.hpp"

namespace gpuprobe {

const std::shared_ptr<Watched>& Guard::watch(const cupti::Call& call) {
  std::shared_ptr<Watched>& watched = contexts[call.context];
  // After a reset, a new context may have the old one's address.
  if (call.context == nullptr || (watched && watched->context.id == call.context_id))
    return watched;
  Repeats::forget_all();
  watched.reset();
  if (Result<Profile> gpu = read_current_device()) {
    watched.reset(new Watched{{call.context_id, *std::move(gpu), settings.as}});
  }
  return watched;
}

void Guard::attribute_changed() {
  ++attributes_set;
  Repeats::forget_opt_ins();
}

Function& Guard::function(Context& context, void* handle, const char* name) {
  std::vector<Report> reports;
  Function& function = context.function(handle, name, code, reports);
  for (Report& report : reports) journal.report(std::move(report));
  return function;
}

}  // namespace gpuprobe
