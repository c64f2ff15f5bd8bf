#include "service/local_gpus.hpp"

#include <future>
#include <thread>

#include "core/base/try.hpp"
#include "cuda/devices.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"

namespace gpuprobe {
namespace {

class InProcessGpus : public LocalGpus {
 public:
  std::shared_ptr<const ProbeOutcome> latest() override {
    constexpr std::chrono::seconds kPatience{30};
    std::call_once(started_, [this] {
      std::packaged_task probe([] { return ProbeOutcome::of(probe_devices()); });
      outcome_ = probe.get_future().share();
      std::thread(std::move(probe)).detach();
    });
    if (outcome_.wait_for(kPatience) == std::future_status::ready) return outcome_.get();
    return ProbeOutcome::of(
        unavailable("the NVIDIA driver did not answer in ", kPatience.count(), " seconds"));
  }

 private:
  std::once_flag started_;
  std::shared_future<std::shared_ptr<const ProbeOutcome>> outcome_;
};

}  // namespace

std::shared_ptr<const ProbeOutcome> ProbeOutcome::of(Result<std::vector<Profile>> probed) {
  auto outcome = std::make_shared<ProbeOutcome>();
  if (!probed) {
    outcome->error = probed.error().message;
    return outcome;
  }
  for (Profile& profile : *probed) {
    profile.node = node_name();
    outcome->free_memory.push_back(std::exchange(profile.free_memory, std::nullopt));
    outcome->gpus.push_back(std::make_shared<const Profile>(std::move(profile)));
  }
  return outcome;
}

std::unique_ptr<LocalGpus> probe_in_process() { return std::make_unique<InProcessGpus>(); }

std::string node_name() { return environment("GPUPROBE_NODE").value_or(host_name()); }

}  // namespace gpuprobe
