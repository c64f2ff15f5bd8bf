#include "cli/command.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/device/ranges.hpp"

namespace gpuprobe {
namespace {

std::string render(const std::vector<Profile>& devices) {
  Table table({"GPU", "NAME", "CC", "SMS", "MEMORY", "SHARED", "WITH OPT-IN", "DRIVER", "UUID"});
  const auto size = [](const std::optional<Bytes>& bytes) {
    return bytes ? size_text(*bytes) : "?";
  };
  for (const Profile& gpu : devices) {
    const std::optional<Range> multiprocessors = multiprocessors_of(gpu);
    table.add({gpu.index ? cat(*gpu.index) : "-", gpu.name,
               gpu.compute_capability ? to_text(*gpu.compute_capability) : "?",
               multiprocessors ? range_text(*multiprocessors, false) : "?",
               gpu.memory_range ? range_text(*gpu.memory_range, true) : size(gpu.global_memory),
               size(gpu.shared_per_block), size(gpu.shared_per_block_optin),
               gpu.driver_version.value_or("-"), gpu.uuid.value_or("-")});
  }
  return table.text();
}

class DevicesCommand : public Command {
 public:
  void declare(Options& options) override {
    gpus_.declare(options);
    options.text("--search", "WORDS", search_,
                 "List the catalog's cards whose names have these words");
  }

  Result<int> run(Session& session) override {
    if (search_ && gpus_.given()) return invalid("give --search or --gpu, not both");
    const DevicesResponse response = GPUPROBE_TRY(session.call(DevicesRequest{
        search_ ? std::vector<GpuRef>{} : GPUPROBE_TRY(gpus_.references()), search_.value_or("")}));
    if (session.json) {
      session.print_json(response);
    } else if (search_ && response.devices.empty()) {
      session.print(cat("No card in the catalog is called ", quoted(*search_), ".\n"));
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
  std::optional<std::string> search_;
};

const bool kDevicesRegistered =
    register_command<DevicesCommand>({"devices", 10, "List this machine's GPUs, or others",
                                      "gpuprobe devices\n"
                                      "gpuprobe devices --gpu common\n"
                                      "gpuprobe devices --search \"4070 laptop\"\n"
                                      "gpuprobe devices --gpu stored --json"});

}  // namespace
}  // namespace gpuprobe
