#include "run/guard/guard.hpp"

#include "cuda/devices.hpp"
#include "run/guard/driver_thread.hpp"

namespace gpuprobe {

const std::shared_ptr<Context>& Guard::context_of(const cupti::Call& call) {
  std::shared_ptr<Context>& context = contexts[call.context];
  // After a reset, a new context may have the old one's address.
  if (call.context == nullptr || (context && context->id == call.context_id)) return context;
  Repeats::forget_all();
  context.reset();
  if (auto gpu = ask_driver(call.context, read_current_device); gpu && *gpu) {
    context =
        std::make_shared<Context>(call.context, call.context_id, **std::move(gpu), settings.as);
  }
  return context;
}

const Profile* Guard::real_device(CUdevice device) {
  if (!real_devices.contains(device)) {
    const auto gpu = ask_driver(nullptr, [device] { return read_device(device); });
    if (!gpu || !*gpu) return nullptr;
    real_devices.emplace(device, **gpu);
  }
  return &real_devices.at(device);
}

KernelAttributes* Guard::attributes_of(const void* handle) {
  const std::string_view name = code.kernel_name(handle);
  if (name.empty()) return nullptr;
  auto& of_module = attributes[code.find(handle)];
  const auto found = of_module.find(name);
  return found != of_module.end() ? &found->second : &of_module[std::string(name)];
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
