#include "core/explain/remedy.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"
#include "core/device/ranges.hpp"
#include "core/explain/frameworks.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"
#include "core/explain/versions.hpp"
#include "core/kernel/torch_wheels.hpp"

namespace gpuprobe {
namespace {

// The 86 of Kokkos_ARCH_AMPERE86 follows the name of the architecture's family.
std::string kokkos_name(ComputeCapability capability) {
  constexpr std::pair<int, std::string_view> kFamilies[] = {
      {100, "BLACKWELL"}, {90, "HOPPER"}, {89, "ADA"},     {80, "AMPERE"}, {75, "TURING"},
      {70, "VOLTA"},      {60, "PASCAL"}, {50, "MAXWELL"}, {0, "KEPLER"}};
  const auto* family = std::ranges::find_if(
      kFamilies, [&](const auto& row) { return capability.sm() >= row.first; });
  return cat(family == std::end(kFamilies) ? "" : family->second, capability.sm());
}

std::string wheel_advice(std::optional<ComputeCapability> capability, std::optional<Count> driver) {
  if (capability) return torch_wheel_advice(*capability, driver);
  const auto tag_for = [&](ComputeCapability example) {
    const std::vector<TorchWheel> wheels = torch_wheels_for(example, driver);
    return (wheels.empty() ? torch_wheels_for(example) : wheels).at(0).tag();
  };
  return cat("install the PyTorch wheel for your GPU from https://download.pytorch.org/whl: ",
             tag_for({12, 0}), " or newer for an RTX 50 or other Blackwell card, and ",
             tag_for({6, 1}), " for older ones (--gpu gives the exact command)");
}

// A setting's text, with the GPU's values in its placeholders.
std::string filled_in(std::string_view text, const Log& log, const Profile* gpu) {
  const std::optional<ComputeCapability> own =
      gpu != nullptr ? gpu->compute_capability : std::nullopt;
  const std::string sm = own ? cat(own->sm()) : "XY";
  const std::string cc = own ? to_text(*own) : "X.Y";
  const std::string kokkos = own ? kokkos_name(*own) : "NAMEXY";
  const std::string wheel = wheel_advice(own, driver_cuda_in(log, gpu));
  const Replacement values[] = {
      {"{sm}", sm}, {"{cc}", cc}, {"{kokkos}", kokkos}, {"{wheel}", wheel}};
  return plain_text(text, values);
}

std::string shared_memory_facts(const Cause& cause, std::span<const Profile> gpus) {
  // The message or its finding has the limit already.
  if (gpus.empty() || !cause.findings.empty()) return "";
  const Profile& smallest = *std::ranges::min_element(gpus, {}, &Profile::shared_per_block_optin);
  if (!smallest.shared_per_block_optin) return "";
  const Bytes limit = smallest.shared_per_block_optin.value();
  return cat(printable(smallest.name), " gives a block at most ", limit, " bytes (",
             size_text(limit), ")");
}

// What PyTorch's account of the memory shows, in its old wording or its new.
std::string torch_memory_facts(const Place& place) {
  std::string_view rest = place.after;
  const std::vector<LogNumber> numbers = numbers_in(take_line(rest));
  const auto size_before = [&](std::string_view words) -> Bytes {
    const auto found = std::ranges::find_if(numbers, [&](const LogNumber& number) {
      return mentions(number.rest.substr(0, 48).substr(0, number.rest.find_first_of("0123456789")),
                      words);
    });
    return found == numbers.end() ? 0 : found->value;
  };
  const Bytes total = size_before("B total capacity|B of which");
  const Bytes allocated = size_before("B already allocated|B is allocated by");
  if (total == 0) return "";
  if (numbers[0].value > total) {
    return cat("this one allocation is more than the GPU's ", size_text(total),
               ", so only a smaller input helps");
  }
  const Bytes reserved = std::max(size_before("B reserved in total"),
                                  allocated + std::min(total, size_before("B is reserved by")));
  if (reserved == 0 || reserved > total) return "";
  const Bytes others = total - reserved - size_before("B free|B is free");
  if (others > std::max(2 * kGiB, total / 5))
    return cat("other processes or libraries hold about ", size_text(others),
               " of the GPU, so free that first");
  if (reserved - allocated > std::max(numbers[0].value, total / 10)) {
    return cat(size_text(reserved - allocated),
               " is reserved but fragmented, so set "
               "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  }
  return cat("PyTorch's own tensors hold ", size_text(allocated), " of the GPU's ",
             size_text(total));
}

std::string global_memory_facts(const Log& log, const Profile* gpu) {
  for (const SeenSymptom& seen : log.symptoms) {
    if (seen.symptom->figures != Figures::kAllocation) continue;
    if (std::string facts = torch_memory_facts(seen.place); !facts.empty()) return facts;
  }
  const std::optional<Range> memory = gpu != nullptr ? memory_of(*gpu) : std::nullopt;
  return memory ? cat("this GPU has ", range_text(*memory, true)) : "";
}

std::string facts_for(const RankedCause& ranked, const Log& log, std::span<const Profile> gpus) {
  const Diagnosis* cause = ranked.diagnosis;
  const Profile* gpu = gpus.size() == 1 ? gpus.data() : nullptr;
  if (cause == &diagnosis::kSharedTooLarge || cause == &diagnosis::kSharedOptIn)
    return shared_memory_facts(ranked.cause, gpus);
  if (cause == &diagnosis::kOutOfMemory) return global_memory_facts(log, gpu);
  if (gpus.size() > 1 && ranked.kind == FindingKind::kNoKernelImage)
    return "the GPUs differ in architecture: cover each, or choose one with CUDA_VISIBLE_DEVICES";
  if (cause == &diagnosis::kCooperative && gpu != nullptr) {
    if (const std::optional<Range> count = multiprocessors_of(*gpu))
      return cat("this GPU has ", range_text(*count, false), " multiprocessors");
  }
  return version_advice(*cause, log, gpu);
}

}  // namespace

std::string remedy(const RankedCause& ranked, const Log& log, std::span<const Profile> gpus) {
  constexpr int kMostSettings = 2;
  if (ranked.diagnosis == nullptr) return ranked.cause.fix;
  const Profile* gpu = gpus.size() == 1 ? gpus.data() : nullptr;
  std::vector<std::string> parts;
  if (std::string facts = facts_for(ranked, log, gpus); !facts.empty())
    parts.push_back(std::move(facts));
  // A fix that the rules worked out from the launch's own numbers always stays.
  const bool from_rules = ranked.cause.fix != ranked.diagnosis->fix;
  if (from_rules) parts.push_back(ranked.cause.fix);
  int settings = 0;
  bool needs_gpu = false;
  const auto add_fix = [&](std::string_view fix) {
    parts.push_back(filled_in(fix, log, gpu));
    needs_gpu |= gpu == nullptr && mentions(fix, "{sm}|{cc}|{kokkos}");
  };
  for (const FrameworkSetting& setting : framework_settings()) {
    if (settings == kMostSettings || std::ranges::count(setting.diagnoses, ranked.diagnosis) == 0 ||
        std::ranges::count(log.frameworks, setting.framework) == 0) {
      continue;
    }
    add_fix(setting.fix);
    ++settings;
  }
  if (settings == 0 && !from_rules) add_fix(ranked.diagnosis->fix);
  if (needs_gpu) parts.emplace_back("X.Y is the GPU's compute capability, which --gpu fills in");
  return join(parts, "; ");
}

}  // namespace gpuprobe
