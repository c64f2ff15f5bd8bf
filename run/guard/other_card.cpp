#include "run/guard/other_card.hpp"

#include "core/base/text.hpp"
#include "core/rules/adaptation.hpp"
#include "run/guard/nvml_watch.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {

SeenOn seen_on(const Guard& guard, const Context& context, const KnownKernel& kernel,
               const LaunchShape& shape) {
  SeenOn seen{.gpu = kernel.judged_on->name, .compute_capability = context.gpu.compute_capability};
  // The number of multiprocessors limits only a cooperative grid.
  const bool asked_limits = guard.asked.has(kLimitsTopic) ||
                            (shape.cooperative && guard.asked.has(kMultiprocessorsTopic));
  if (is_nvidia_library(kernel.library)) seen.adapted.push_back(Adaptation::kNvidiaLibrary);
  if (kernel.compiled_at_run_time) seen.adapted.push_back(Adaptation::kCompiledAtRunTime);
  if (guard.asked.has(kArchitectureTopic)) seen.adapted.push_back(Adaptation::kAskedArchitecture);
  if (asked_limits) seen.adapted.push_back(Adaptation::kAskedLimits);
  if (guard.asked.has(kNameTopic) || nvml_told_model())
    seen.adapted.push_back(Adaptation::kAskedModel);
  return seen;
}

void report_undecided(Guard& guard, const Profile& real, Adaptation evidence) {
  const std::optional<Profile>& card = guard.settings.as;
  if (!card || !adaptation_for({card->name, real.compute_capability, {evidence}}, *card)) return;
  guard.journal.undecided(cat("this ran on ", real.name, ", and ", adaptation_text(evidence), "; ",
                              dry_run_advice(*card)));
}

std::string dry_run_advice(const Profile& card) {
  return cat("find out with `gpuprobe run --dry --as \"", card.name, "\" -- PROGRAM`");
}

}  // namespace gpuprobe
