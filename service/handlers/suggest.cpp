#include "core/rules/rules.hpp"
#include "core/suggest/planner.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/kernels.hpp"
#include "service/limits.hpp"
#include "service/parameters.hpp"

namespace gpuprobe {
namespace {

std::string why_not(Judgement&& judgement) {
  const CheckResult result = std::move(judgement).conclude({});
  if (result.findings.empty()) return join(result.unchecked, "; ");
  return cat(result.findings.front().message, ": ", result.findings.front().fix);
}

SuggestResult suggest_for(const Profile& gpu, const Kernel& kernel, std::span<const Choice> choices,
                          const Problem& problem) {
  const Result<Planner> planner = Planner::make(gpu, kernel, choices, volume(problem.elements));
  if (!planner) return {.gpu = gpu.name, .reason = planner.error().message};
  Plan plan;
  if (const Obstacle obstacle = planner->plan(problem, plan); obstacle != Obstacle::kNone) {
    return {.gpu = gpu.name, .reason = describe(obstacle)};
  }
  SuggestResult result{gpu.name, plan.grid, plan.block, plan.dynamic_shared, plan.basis};
  if (plan.dynamic_shared > default_dynamic_shared(gpu, kernel))
    result.opt_in = plan.dynamic_shared;
  if (plan.blocks_per_sm > 0) result.blocks_per_sm = plan.blocks_per_sm;
  return result;
}

Result<SuggestResponse> suggest(const Call& call, const SuggestRequest& request) {
  KernelFinder kernels(call, request.kernels, request.build);
  const Images images = GPUPROBE_TRY(kernels.find(request.kernel));
  std::map<const Kernel*, std::vector<Choice>> choices;
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, request.gpus));
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint_of(images), gpus.size()));
  SuggestResponse response{.build = kernels.build_of(request.kernel)};
  for (const Gpu& gpu : gpus) {
    Judgement judgement;
    const Kernel* kernel = choose_image(*gpu, images, judgement);
    if (kernel == nullptr || judgement.refused()) {
      response.results.push_back({.gpu = gpu->name, .reason = why_not(std::move(judgement))});
      continue;
    }
    // A kernel that was only described has no code, and so no stored choices.
    if (!choices.contains(kernel) && !kernel->id.empty())
      choices[kernel] = GPUPROBE_TRY(choices_for_kernel(call, kernel->id, short_name(*kernel)));
    GPUPROBE_TRY(admit_choices_times_gpus(choices[kernel].size(), gpus.size()));
    response.results.push_back(suggest_for(*gpu, *kernel, choices[kernel], request.problem));
  }
  return response;
}

Result<BindResponse> bind(const Call& call, const BindRequest& request) {
  std::string name = request.name;
  if (name.empty()) {
    const std::optional<Record> known = GPUPROBE_TRY(call.find_key("kernel/" + request.kernel));
    if (known && known->kernel) name = short_name(*known->kernel);
  }
  return BindResponse{.choices = GPUPROBE_TRY(choices_for_kernel(call, request.kernel, name))};
}

}  // namespace

constinit const Method kSuggestMethod = method<SuggestRequest, suggest>(Role::kReader);
constinit const Method kBindMethod = method<BindRequest, bind>(Role::kReader);

}  // namespace gpuprobe
