#include "core/rules/package.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "core/rules/check.hpp"
#include "core/rules/driver.hpp"
#include "core/rules/image_fit.hpp"
#include "core/rules/package_advice.hpp"
#include "core/rules/package_choice.hpp"
#include "core/rules/worst.hpp"

namespace gpuprobe {
namespace {

// A sample has no resources, so only the rules of images and drivers apply to it.
CheckResult check_loading(const Profile& gpu, Images images) {
  const Kernel& kernel = *images.front();
  Judgement judgement;
  const Kernel* chosen = choose_image(gpu, images, judgement);
  if (chosen != nullptr) check_driver_knows_gpu({gpu, std::nullopt, *chosen, {}}, judgement);
  CheckResult result = std::move(judgement).conclude(kernel.toolkit);
  result.gpu = gpu.name;
  result.node = gpu.node;
  result.kernel = kernel.name;
  if (chosen != nullptr) result.arch = chosen->arch;
  return result;
}

PackageKernel check_package_kernel(const Profile& gpu, const CodeFile& file, Images images) {
  if (!file.samples.empty() || find_nvidia_library(file.path) != nullptr)
    return {images, images.front(), check_loading(gpu, images)};
  FindingSources sources;
  CheckResult result = check_images(gpu, images, {}, {.sources = &sources});
  return {images, sources.decided_by, std::move(result)};
}

void leave_unknown(CheckResult& result, std::string why) {
  result.verdict = Verdict::kUnknown;
  result.cuda_error.reset();
  for (Finding& finding : result.findings)
    finding.severity = std::max(finding.severity, Severity::kWarning);
  result.unchecked = {std::move(why)};
}

// A missing image comes first, since no driver makes up for it.
const Finding* main_finding(const CheckResult& result) {
  const auto rank = [](const Finding& finding) {
    return std::pair(finding.severity, !is(finding, FindingKind::kNoKernelImage));
  };
  const auto first = std::ranges::min_element(result.findings, {}, rank);
  return first == result.findings.end() || first->severity == Severity::kNote ? nullptr : &*first;
}

std::vector<ComputeCapability> desktop_and_server_architectures() {
  // 8.8 is in a games console.
  constexpr int kConsole = 88;
  std::vector<ComputeCapability> all;
  for (const Architecture& architecture : architectures()) {
    if (!is_tegra(architecture.sm) && architecture.sm != kConsole)
      all.push_back(architecture.capability);
  }
  return all;
}

}  // namespace

PackageJudge::PackageJudge(const Package& package) : package_(package) {
  std::optional<Count> bundled;
  for (const CodeFile& file : package.files) {
    std::vector<const Kernel*> all;
    std::optional<Count>& newest = find_nvidia_library(file.path) != nullptr ? bundled : cuda_;
    for (const Kernel& kernel : file.kernels) {
      all.push_back(&kernel);
      newest = std::max(newest, kernel.toolkit);
    }
    if (file.samples.empty()) {
      const KernelIndex index(file.kernels);
      for (const KernelIndex::Group& group : index.groups()) entries_.push_back({&file, group});
    } else {
      for (const Images sample : split_modules(all))
        entries_.push_back({&file, {sample.begin(), sample.end()}});
    }
  }
  if (!cuda_) cuda_ = bundled;
}

PackageVerdict PackageJudge::on(const Profile& gpu) const {
  PackageVerdict answer;
  answer.kernels.reserve(entries_.size());
  std::vector<KernelInFile> judged;
  for (const auto& [file, images] : entries_)
    judged.push_back(
        {file, &answer.kernels.emplace_back(check_package_kernel(gpu, *file, images))});
  const std::vector<Excuse> excuses = find_excuses(gpu, judged);
  const bool none_runs = std::ranges::all_of(answer.kernels, [](const PackageKernel& one) {
    return one.result.verdict == Verdict::kFails;
  });
  for (std::size_t i = 0; i < judged.size(); ++i) {
    PackageKernel& kernel = answer.kernels[i];
    CheckResult& result = kernel.result;
    const std::string& path = judged[i].file->path;
    kernel.passed_over = excuses[i].passed_over;
    if (kernel.passed_over || result.verdict == Verdict::kOk) continue;
    for (Finding& finding : result.findings) {
      if (!is_about_build(finding)) continue;
      finding.fix = package_advice(package_, cuda_, gpu, finding);
    }
    if (!excuses[i].doubt.empty()) leave_unknown(result, std::string(excuses[i].doubt));
    if (badness(result.verdict) <= badness(answer.verdict)) continue;
    answer.verdict = result.verdict;
    const Finding* finding = main_finding(result);
    answer.fix = finding != nullptr ? finding->fix : "";
    if (result.verdict == Verdict::kUnknown) {
      answer.why = cat(path, ": ", result.unchecked.empty() ? "" : result.unchecked.front());
      if (finding != nullptr && is(*finding, FindingCode::kLeftOut)) {
        const std::string_view name = short_name(*kernel.decided_by);
        answer.why += cat("; one is ", name.substr(0, name.find('<')));
      }
    } else if (finding == nullptr || (is(*finding, FindingCode::kNotBuilt) &&
                                      (none_runs || find_nvidia_library(path) != nullptr))) {
      answer.why.clear();
    } else if (is(*finding, FindingKind::kDriverTooOld)) {
      answer.why = finding->message;
    } else {
      answer.why = cat(kernel_label(*kernel.decided_by), " in ", path, ": ", finding->message);
    }
  }
  if (answer.verdict == Verdict::kOk && !package_.unread.empty()) {
    answer.verdict = Verdict::kUnknown;
    answer.why = cat(package_.unread.front(), " could not be read");
  }
  return answer;
}

std::vector<ComputeCapability> PackageJudge::covers() const {
  std::vector<ComputeCapability> covered = desktop_and_server_architectures();
  std::erase_if(covered, [&](ComputeCapability capability) {
    return on(profile_of(*find_architecture(capability))).verdict != Verdict::kOk;
  });
  return covered;
}

std::string coverage_text(std::span<const ComputeCapability> covers) {
  const std::vector<ComputeCapability> all = desktop_and_server_architectures();
  const auto covered = [&](ComputeCapability one) { return std::ranges::count(covers, one) > 0; };
  std::vector<std::string> runs;
  for (auto first = std::ranges::find_if(all, covered); first != all.end();) {
    const auto end = std::find_if_not(first, all.end(), covered);
    runs.push_back(cat(to_text(*first), end - first > 1 ? cat(" to ", to_text(*(end - 1))) : ""));
    first = std::find_if(end, all.end(), covered);
  }
  return runs.empty() ? "none" : join(runs, ", ");
}

}  // namespace gpuprobe
