#include "cli/command.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

std::string render(const std::vector<Profile>& devices) {
  Table table({"GPU", "NAME", "CC", "SMS", "MEMORY", "SHARED", "WITH OPT-IN", "DRIVER", "UUID"});
  const auto size = [](const std::optional<Bytes>& bytes) {
    return bytes ? size_text(*bytes) : "?";
  };
  for (const Profile& gpu : devices) {
    table.add({gpu.index ? cat(*gpu.index) : "-", gpu.name,
               gpu.compute_capability ? to_text(*gpu.compute_capability) : "?",
               gpu.multiprocessors ? cat(*gpu.multiprocessors) : "?", size(gpu.global_memory),
               size(gpu.shared_per_block), size(gpu.shared_per_block_optin),
               gpu.driver_version.value_or("-"), gpu.uuid.value_or("-")});
  }
  return table.text();
}

class DevicesCommand : public Command {
 public:
  void declare(Options& options) override { gpus_.declare(options); }

  Result<int> run(Session& session) override {
    const DevicesResponse response =
        GPUPROBE_TRY(session.call(DevicesRequest{GPUPROBE_TRY(gpus_.references())}));
    if (session.json) {
      session.print_json(response);
    } else if (response.devices.empty()) {
      session.print(
          cat("No GPU: ", response.probe_error.value_or("none was found"),
              ".\nEvery command can ask about other cards: gpuprobe devices --gpu all\n"));
    } else {
      session.print(render(response.devices));
    }
    return kExitClean;
  }

 private:
  GpuOption gpus_;
};

const bool kDevicesRegistered =
    register_command<DevicesCommand>({"devices", 10, "List this machine's GPUs, or others",
                                      "gpuprobe devices\n"
                                      "gpuprobe devices --gpu all\n"
                                      "gpuprobe devices --gpu stored --json"});

}  // namespace
}  // namespace gpuprobe
