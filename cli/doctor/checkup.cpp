#include "cli/doctor/checkup.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <gpuprobe/types/records.hpp>

#include "cli/doctor/python_packages.hpp"
#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/toolkit.hpp"
#include "cuda/devices.hpp"
#include "cuda/nvml.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "run/launcher/guarded_run.hpp"
#include "run/report/cupti_paths.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

using enum Health;

HealthCheck check_system() {
  utsname system{};
  uname(&system);
  // A locally built kernel's release can end in its machine's name.
  const std::string_view release = split(system.release, '-')[0];
  const bool wsl = lower(system.release).find("microsoft") != std::string::npos;
  return {"system", kOk,
          cat(system.sysname, ' ', release, ' ', system.machine, wsl ? ", WSL" : "")};
}

std::optional<Count> driver_cuda() {
  int version = 0;
  if (GPUPROBE_CU(cuDriverGetVersion)(&version) != CUDA_SUCCESS || version == 0)
    return std::nullopt;
  return version;
}

HealthCheck check_driver(std::optional<Count> cuda, std::span<const Profile> gpus) {
  if (!cuda) {
    return {"driver", kAbsent, "no NVIDIA driver is installed",
            "install one to run CUDA here; --gpu asks about any card without it"};
  }
  const std::string version = gpus.empty() ? "" : gpus[0].driver_version.value_or("");
  return {"driver", kOk,
          cat(version, version.empty() ? "" : ", ", "runs CUDA ", cuda_version_text(*cuda))};
}

HealthCheck check_gpus(const Result<std::vector<Profile>>& gpus, bool has_driver) {
  if (!has_driver) return {"GPUs", kAbsent, "none, without a driver"};
  // Its value may hold UUIDs.
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string hidden =
      variable == nullptr ? ""
                          : cat("; CUDA_VISIBLE_DEVICES is ", *variable == '\0' ? "empty" : "set");
  if (!gpus) {
    return {"GPUs", kProblem, gpus.error().message + hidden,
            cat(variable == nullptr ? "" : "unset CUDA_VISIBLE_DEVICES; if that is not it, ",
                "see that nvidia-smi works, and reboot if the driver was just updated")};
  }
  std::vector<std::string> names;
  for (const Profile& gpu : *gpus) {
    names.push_back(cat(gpu.name, " (",
                        to_text(gpu.compute_capability.value_or(ComputeCapability{})),
                        gpu.watchdog == true ? ", with a watchdog" : "", ')'));
  }
  return {"GPUs", kOk, join(names, ", ") + hidden};
}

std::optional<Count> toolkit_version() {
  constexpr const char* kAsk =
      R"(PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin" nvcc --version 2>/dev/null)";
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(kAsk, "r"), pclose);
  std::array<char, 256> line{};
  while (output && std::fgets(line.data(), line.size(), output.get()) != nullptr) {
    Count major = 0;
    Count minor = 0;
    if (std::sscanf(line.data(), "Cuda compilation tools, release %3ld.%2ld", &major, &minor) ==
        2) {
      return major * 1000 + minor * 10;
    }
  }
  return std::nullopt;
}

HealthCheck check_toolkit(std::optional<Count> cuda, std::span<const Profile> gpus) {
  const std::optional<Count> toolkit = toolkit_version();
  if (!toolkit) return {"toolkit", kAbsent, "nvcc was not found; only building CUDA code needs it"};
  const std::string nvcc = cat("nvcc ", cuda_version_text(*toolkit));
  // From CUDA 11, a program runs on any driver of its major version.
  const Count needed = *toolkit < 11000 ? *toolkit : round_down(*toolkit, 1000);
  if (cuda && *cuda < needed) {
    return {"toolkit", kProblem, cat(nvcc, " builds programs that this driver cannot run"),
            cat("install ", driver_text(needed), ", or CUDA ", cuda_version_text(*cuda))};
  }
  for (const Profile& gpu : gpus) {
    if (!gpu.compute_capability) continue;
    const Count first = first_toolkit(*gpu.compute_capability).value_or(0);
    const Count last = last_toolkit(*gpu.compute_capability).value_or(kUnbounded);
    if (*toolkit >= first && *toolkit <= last) continue;
    return {"toolkit", kProblem, cat(nvcc, " cannot compile for ", gpu.name),
            *toolkit < first ? cat("install CUDA ", cuda_version_text(first), " or newer")
                             : cat("install CUDA ", cuda_version_text(last), " or older")};
  }
  const bool newer = cuda && *toolkit > *cuda;
  return {"toolkit", kOk, cat(nvcc, newer ? "; this driver runs its cubins, but not its PTX" : "")};
}

HealthCheck check_guard(std::optional<Count> cuda) {
  const Result<std::string> guard = find_guard();
  if (!guard) return {"guard", kProblem, guard.error().message, "install gpuprobe again"};
  if (!cuda) return {"guard", kAbsent, "installed, and idle without a driver"};
  const std::optional<ComputeCapability> oldest = oldest_gpu();
  for (const std::string& path : cupti_paths(*cuda, oldest)) {
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) continue;
    return {"guard", kOk, cat("ready, with ", path.substr(path.rfind('/') + 1))};
  }
  return {"guard", kAbsent,
          "no CUPTI library was found, so only programs that bring one are guarded",
          cupti_advice(cupti_major(*cuda, oldest))};
}

// The service's own words may hold a path or an address, so only their last part is shown.
std::string without_places(std::string_view message) {
  const std::string_view reason = trim(message.substr(message.rfind(": ") + 1));
  return reason.find_first_of("/@:.") == std::string_view::npos ? std::string(reason)
                                                                : "it did not answer";
}

HealthCheck check_hub(const SyncStatus& sync) {
  const std::string queue = sync.unsent == 0 ? "nothing waits to be sent"
                                             : cat(counted(sync.unsent, "record"), " yet to send");
  if (sync.error) {
    return {"hub", kProblem, cat("it is away or refuses this node; ", queue),
            "`gpuprobe call Status` prints the whole error; nothing is lost meanwhile"};
  }
  return {"hub", kOk, cat(sync.last_answer ? "it answers; " : "it has not answered yet; ", queue)};
}

void check_service(Api& api, std::vector<HealthCheck>& checks) {
  const Result<StatusResponse> status = api.call(StatusRequest{});
  const bool named = environment("GPUPROBE_ADDRESS").has_value();
  const char* details = "`gpuprobe params list` prints the whole error";
  if (!status && named) {
    checks.push_back({"daemon", kProblem,
                      "the one in GPUPROBE_ADDRESS is away or refuses this user",
                      cat("start it, or unset the variable; ", details)});
    return checks.push_back({"database", kAbsent, "it is the daemon's"});
  }
  if (!status) {
    checks.push_back({"daemon", kAbsent, "none answers"});
    return checks.push_back(
        {"database", kProblem, without_places(status.error().message), details});
  }
  if (!named && status->store.find(database_path()) != std::string::npos) {
    checks.push_back(
        {"daemon", kAbsent, "none runs, and none is needed: commands use the database directly"});
  } else {
    checks.push_back(
        {"daemon", kOk,
         cat("version ", status->version, " answers; this user is its ", status->role)});
  }
  Count records = 0;
  for (const auto& [kind, count] : status->records) records += count;
  checks.push_back({"database", kOk, counted(records, "record")});
  if (status->sync) checks.push_back(check_hub(status->sync.value()));
}

}  // namespace

Checkup examine(Api& api) {
  // Probed here and not by the daemon, since this process's view is what its user's programs get.
  Result<std::vector<Profile>> gpus = probe_devices();
  Checkup checkup{.version = kVersion, .devices = gpus ? *gpus : std::vector<Profile>{}};
  for (Profile& gpu : checkup.devices) {
    gpu.node = gpu.uuid = std::nullopt;
    gpu.index = gpu.free_memory = std::nullopt;
    gpu.attributes.clear();
  }
  const std::optional<Count> cuda = driver_cuda();
  checkup.checks = {check_system(), check_driver(cuda, checkup.devices),
                    check_gpus(gpus, cuda.has_value()), check_toolkit(cuda, checkup.devices),
                    check_guard(cuda)};
  check_service(api, checkup.checks);
  check_python_packages(checkup);
  return checkup;
}

}  // namespace gpuprobe
