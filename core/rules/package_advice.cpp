#include "core/rules/package_advice.hpp"

#include <algorithm>
#include <cctype>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/kernel/torch_wheels.hpp"
#include "core/rules/codes.hpp"

namespace gpuprobe {
namespace {

// The CUDA that another build must come from, where the present one cannot serve.
struct WantedCuda {
  Count version = 0;
  bool or_older = false;

  std::string text() const {
    return cat("CUDA ", cuda_version_text(version), or_older ? " or older" : " or newer");
  }
};

std::optional<WantedCuda> wanted_cuda(const Profile& gpu, const Finding& finding,
                                      std::optional<Count> cuda) {
  const ComputeCapability capability = gpu.compute_capability.value();
  const Count first = first_toolkit(capability).value_or(0);
  const Count last = last_toolkit(capability).value_or(kUnbounded);
  const Count driver = driver_cuda_of(gpu).high;
  if (is(finding, FindingKind::kDriverTooOld)) return WantedCuda{std::min(driver, last), true};
  if (cuda && *cuda > last) return WantedCuda{last, true};
  if (cuda && *cuda < first) return WantedCuda{first, false};
  return std::nullopt;
}

// "install driver 580 or newer (CUDA 13.0), or ", where that would do.
std::string driver_option(const Profile& gpu, const Finding& finding, std::optional<Count> cuda) {
  if (!cuda || !is(finding, FindingKind::kDriverTooOld)) return "";
  // From CUDA 11, machine code runs on any driver of its major version.
  const bool by_major = is(finding, FindingCode::kDriverOlderThanToolkit) && *cuda >= 11000;
  const Count needed = by_major ? round_down(*cuda, 1000) : *cuda;
  if (needed > last_driver(gpu.compute_capability.value()).value_or(kUnbounded)) return "";
  return cat("install ", driver_text(needed), ", or ");
}

std::string build_for(const std::optional<WantedCuda>& wanted, ComputeCapability capability) {
  return wanted ? cat("a build for ", wanted->text())
                : cat("a release that supports compute capability ", to_text(capability));
}

// The name comes from a file, and goes into a command that people paste.
bool is_plain_name(std::string_view name) {
  return !name.empty() && !name.starts_with('-') &&
         std::ranges::all_of(name, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
         });
}

// For the packages that publish a build for each CUDA. Empty for any other.
std::string published_build_advice(const std::string& name, const Profile& gpu,
                                   const std::optional<WantedCuda>& wanted) {
  const ComputeCapability capability = gpu.compute_capability.value();
  const Count driver = driver_cuda_of(gpu).high;
  if (name == "torch") return torch_wheel_advice(capability, driver);
  if (name == "torchvision" || name == "torchaudio") {
    const std::vector<TorchWheel> wheels = torch_wheels_for(capability, driver);
    if (wheels.empty()) return "";
    return cat("pip install --force-reinstall ", name,
               " --index-url https://download.pytorch.org/whl/", wheels.front().tag());
  }
  const Count major = wanted ? wanted->version / 1000 : 0;
  if (name.starts_with("cupy-cuda") && major >= 11) {
    const std::string other = cat("cupy-cuda", major, 'x');
    if (other != name) return cat("pip uninstall ", name, " && pip install ", other);
  }
  if (name.starts_with("jax-cuda") && major >= 12 && !name.starts_with(cat("jax-cuda", major))) {
    return cat("uninstall JAX's plugin and pjrt packages, then pip install \"jax[cuda", major,
               "]\"");
  }
  return "";
}

}  // namespace

bool is_about_build(const Finding& finding) {
  return is(finding, FindingKind::kNoKernelImage) ||
         (is(finding, FindingKind::kDriverTooOld) &&
          !is(finding, FindingCode::kDriverOlderThanGpu));
}

std::string nvidia_library_advice(const Profile& gpu, const Finding& finding,
                                  std::optional<Count> cuda) {
  return cat(driver_option(gpu, finding, cuda), "install ",
             build_for(wanted_cuda(gpu, finding, cuda), gpu.compute_capability.value()),
             " from NVIDIA");
}

std::string package_advice(const Package& package, std::optional<Count> cuda, const Profile& gpu,
                           const Finding& finding) {
  const auto& [name, version, installer] = package.id;
  // The source leaves it out, so every build does.
  if (installer != Installer::kNone && is(finding, FindingCode::kLeftOut))
    return "on this GPU, avoid the feature that uses the kernel";
  const ComputeCapability capability = gpu.compute_capability.value();
  const std::optional<WantedCuda> wanted = wanted_cuda(gpu, finding, cuda);
  const std::string driver = driver_option(gpu, finding, cuda);
  const std::string install = cat(driver, "install ", build_for(wanted, capability));
  if (installer == Installer::kConda) {
    if (!wanted) return install;
    return cat(install, ": conda install \"cuda-version",
               wanted->or_older ? "<=" : ">=", cuda_version_text(wanted->version), '"');
  }
  const bool nvidia =
      name.starts_with("nvidia-") || std::ranges::all_of(package.files, [](const CodeFile& file) {
        return find_nvidia_library(file.path) != nullptr;
      });
  if (nvidia && installer == Installer::kPip && wanted)
    return cat(install, "; a framework's wheel for that CUDA brings it");
  if (nvidia) return nvidia_library_advice(gpu, finding, cuda);
  if (installer == Installer::kNone) return finding.fix;
  if (!is_plain_name(name)) return install;
  const std::string published = published_build_advice(name, gpu, wanted);
  if (!published.empty()) return driver + published;
  return cat(install, ", or rebuild it: TORCH_CUDA_ARCH_LIST=", to_text(capability),
             " CUDAARCHS=", capability.sm(),
             " pip install --force-reinstall --no-deps --no-cache-dir --no-binary ", name, ' ',
             name);
}

}  // namespace gpuprobe
