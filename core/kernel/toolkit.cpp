#include "core/kernel/toolkit.hpp"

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
  Count cuda = 0;
  for (const Release& release : kReleases) {
    if (release.driver <= *major) cuda = release.cuda;
  }
  return cuda;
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
  return sm < 30 ? 8000 : sm < 35 ? 10020 : sm < 50 ? 11080 : 12090;
}

std::optional<Count> last_driver(ComputeCapability capability) {
  const int sm = capability.sm();
  if (sm >= 75) return std::nullopt;
  return sm < 30 ? 9010 : sm < 50 ? 11040 : 13000;
}

}  // namespace gpuprobe
