#include "run/dry/gpu/gpu.hpp"

#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "run/ledger/libraries.hpp"
#include "run/report/events.hpp"

namespace gpuprobe::dry {
namespace {

enum class Start { kNotYet, kStarted, kLostToFork };
Start start_state = Start::kNotYet;

DrySettings read_settings() {
  const std::string path = cat(environment(kDryFolderVariable).value_or(""), kSettingsFile);
  const Result<std::string> text = read_file(path, kMiB);
  // As for a process that has outlived its run.
  require(static_cast<bool>(text), cudaErrorInitializationError);
  Result<DrySettings> settings = from_json<DrySettings>(*text);
  require(static_cast<bool>(settings), cudaErrorInitializationError);
  return *std::move(settings);
}

// A runtime needs a driver of its own major version.
void check_driver(Count runtime_version) {
  if (gpu().card.cuda_version() / 1000 >= runtime_version / 1000) return;
  const Profile& card = gpu().card.profile;
  const Kernel built{.arch = cat("sm_", card.compute_capability.value().sm()),
                     .image = ImageKind::kCubin,
                     .toolkit = runtime_version};
  const std::array images{&built};
  witness().refuse_call(check_images(card, images, {}), "the CUDA runtime");
  throw Failure{cudaErrorInsufficientDriver};
}

}  // namespace

Gpu& gpu() {
  static Gpu* const instance = new Gpu{read_settings()};
  return *instance;
}

void Gpu::start(std::optional<Count> runtime_version) {
  require(start_state != Start::kLostToFork, cudaErrorInitializationError);
  if (start_state == Start::kNotYet) {
    gpu();
    witness();
    start_state = Start::kStarted;
  }
  if (runtime_version) check_driver(*runtime_version);
}

bool Gpu::started() { return start_state != Start::kNotYet; }

void Gpu::forked() {
  if (started()) start_state = Start::kLostToFork;
  forget_witness();
}

}  // namespace gpuprobe::dry
