#include "core/kernel/toolkit.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

struct Release {
  Count cuda;
  Count ptx;
  // The Linux driver branch that came with it.
  Count driver;
  std::array<int, 3> new_targets;
};

// Sources: the PTX ISA's release table and the toolkit's release notes.
constexpr Release kReleases[] = {
    {8000, 50, 367, {60, 61, 62}},
    {9000, 60, 384, {70}},
    {9010, 61, 390, {72}},
    {9020, 62, 396},
    {10000, 63, 410, {75}},
    {10010, 64, 418},
    {10020, 65, 440},
    {11000, 70, 450, {80}},
    {11010, 71, 455, {86}},
    {11020, 72, 460},
    {11030, 73, 465},
    {11040, 74, 470, {87}},
    {11050, 75, 495},
    {11060, 76, 510},
    {11070, 77, 515},
    {11080, 78, 520, {89, 90}},
    {12000, 80, 525},
    {12010, 81, 530},
    {12020, 82, 535},
    {12030, 83, 545},
    {12040, 84, 550},
    {12050, 85, 555},
    {12060, 85, 560},
    {12070, 86, 565},
    {12080, 87, 570, {100, 101, 120}},
    {12090, 88, 575, {103, 121}},
    {13000, 90, 580, {88, 110}},
    {13010, 91, 590},
    {13020, 92, 595},
    {13030, 93, 610},
    {13040, 94, 615, {107}},
};

// A branch's later releases, and its Windows drivers, take the next few numbers.
constexpr Count kNumbersInABranch = 5;

std::optional<Count> branch_of(std::string_view version) {
  if (version.starts_with('r') || version.starts_with('R')) version.remove_prefix(1);
  const Result<Count> branch = parse_count(version.substr(0, version.find('.')));
  return branch && *branch >= kReleases[0].driver ? std::optional(*branch) : std::nullopt;
}

bool is_beyond_the_table(Count branch) {
  return branch >= std::rbegin(kReleases)->driver + kNumbersInABranch;
}

Count cuda_of_branch(Count branch) {
  Count cuda = 0;
  for (const Release& release : kReleases) {
    if (release.driver <= branch) cuda = release.cuda;
  }
  return cuda;
}

// A Jetson's driver comes with its last JetPack. On Xavier, a package upgrades it to CUDA 12.2.
std::optional<Count> last_jetson_cuda(int sm) {
  if (sm == 32) return 6050;
  if (sm == 53 || sm == 62) return 10020;
  return sm == 72 ? std::optional<Count>(12020) : std::nullopt;
}

}  // namespace

Count cuda_for_ptx(Count ptx_version) {
  if (ptx_version < kReleases[0].ptx) return 0;
  for (const Release& release : kReleases) {
    if (release.ptx >= ptx_version) return release.cuda;
  }
  // Since 7.0, each PTX major has belonged to the CUDA major four above it.
  return (std::min<Count>(ptx_version, 9999) / 10 + 4) * 1000 + ptx_version % 10 * 10;
}

Count first_driver(Count cuda) {
  for (const Release& release : kReleases) {
    if (release.cuda >= cuda) return release.driver;
  }
  return std::rbegin(kReleases)->driver;
}

std::string driver_text(Count cuda) {
  for (const Release& release : kReleases) {
    if (release.cuda != cuda) continue;
    return cat("driver ", release.driver, " or newer (CUDA ", cuda_version_text(cuda), ")");
  }
  return cat("a driver for CUDA ", cuda_version_text(cuda), " or newer");
}

Result<Count> parse_driver(std::string_view text) {
  const Error bad = invalid(
      quoted(text), " is not a driver version such as 550.54, or a CUDA version such as 12.4");
  text = trim(text);
  if (text.starts_with('r') || text.starts_with('R')) text.remove_prefix(1);
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return bad;
  const std::vector<std::string_view> parts = split(text, '.');
  const Result<Count> major = parse_count(parts.empty() ? "" : parts[0]);
  const Result<Count> minor = parse_count(parts.size() > 1 ? parts[1] : "0");
  if (!major || !minor || parts.size() > 3) return bad;
  if (*major >= 8 && *major < 30 && *minor < 100) return *major * 1000 + *minor * 10;
  if (*major < kReleases[0].driver || *major > 999) return bad;
  return cuda_of_branch(*major);
}

std::optional<Count> cuda_of_driver(std::string_view version) {
  const std::optional<Count> branch = branch_of(version);
  if (!branch || is_beyond_the_table(*branch)) return std::nullopt;
  return cuda_of_branch(*branch);
}

Result<> set_driver(Profile& gpu, std::string_view text) {
  gpu.cuda_version = GPUPROBE_TRY(parse_driver(text));
  gpu.driver_version.reset();
  if (branch_of(trim(text))) {
    gpu.driver_version = trim(text);
    gpu.cuda_version = cuda_of_driver(trim(text));
  }
  return {};
}

Range driver_cuda_of(const Profile& gpu) {
  Range cuda{0, kUnbounded};
  if (gpu.cuda_version) {
    cuda = {*gpu.cuda_version, *gpu.cuda_version};
  } else if (const auto branch =
                 gpu.driver_version ? branch_of(*gpu.driver_version) : std::nullopt) {
    cuda.low = cuda_of_branch(*branch);
    if (!is_beyond_the_table(*branch)) cuda.high = cuda.low;
  }
  if (const auto last =
          gpu.compute_capability ? last_driver(*gpu.compute_capability) : std::nullopt) {
    cuda = {std::min(cuda.low, *last), std::min(cuda.high, *last)};
  }
  return cuda;
}

std::optional<Count> first_driver_after(Count cuda, ComputeCapability capability) {
  // Driver 565 knew the first Blackwell chips, before any toolkit did.
  if (cuda == 12070 && capability.major == 10 && capability.minor <= 1) return std::nullopt;
  for (auto release = std::rbegin(kReleases);
       release != std::rend(kReleases) && release->cuda > cuda; ++release) {
    if (std::ranges::count(release->new_targets, capability.sm()) > 0) return release->cuda;
  }
  return std::nullopt;
}

std::optional<Count> first_toolkit(ComputeCapability capability) {
  for (const Release& release : kReleases) {
    for (const int target : release.new_targets) {
      if (target == capability.sm()) return release.cuda;
    }
  }
  return std::nullopt;
}

std::optional<Count> last_toolkit(ComputeCapability capability) {
  const int sm = capability.sm();
  if (sm >= 75) return std::nullopt;
  if (const std::optional<Count> last = last_jetson_cuda(sm)) return last;
  return sm < 30 ? 8000 : sm < 35 ? 10020 : sm < 50 ? 11080 : 12090;
}

std::optional<Count> last_driver(ComputeCapability capability) {
  const int sm = capability.sm();
  if (sm >= 75) return std::nullopt;
  if (const std::optional<Count> last = last_jetson_cuda(sm)) return last;
  return sm < 30 ? 9010 : sm < 50 ? 11040 : 13000;
}

}  // namespace gpuprobe
