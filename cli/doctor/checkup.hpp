#pragma once

#include <gpuprobe/types/device.hpp>

#include "cli/check/package_result.hpp"
#include "service/api.hpp"

namespace gpuprobe {

enum class Health { kOk, kAbsent, kProblem };
constexpr auto words_of(Health) { return std::array{"ok", "absent", "problem"}; }

struct HealthCheck {
  std::string name;
  Health status = Health::kOk;
  std::string detail;
  std::string fix;
};
GPUPROBE_FIELDS(HealthCheck, name, status, detail, fix)

// Nothing in it names the machine or its user.
struct Checkup {
  std::string version;
  std::vector<HealthCheck> checks;
  // Of the active Python environment, on each of the devices.
  std::vector<PackageResult> packages;
  // Last, where --gpu and `import` look for them.
  std::vector<Profile> devices;
};
GPUPROBE_FIELDS(Checkup, version, checks, packages, devices)

// Looks at the driver, the GPUs, the toolkit, the guard, the daemon, the database and the packages
// of the active Python environment.
Checkup examine(Api& api);

}  // namespace gpuprobe
