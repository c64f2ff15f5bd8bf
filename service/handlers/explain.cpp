#include "core/explain/explain.hpp"

#include "core/explain/log.hpp"
#include "core/rules/check.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/limits.hpp"

namespace gpuprobe {
namespace {

Result<ExplainResponse> explain_log(const Call& call, const ExplainRequest& request) {
  if (trim(request.log).empty()) return invalid("the log is empty");
  if (std::ssize(request.log) > kLargestLog) {
    return too_large("the log is larger than the limit of ", size_text(kLargestLog));
  }
  std::vector<Profile> gpus;
  if (!request.gpus.empty()) {
    for (const Gpu& gpu : GPUPROBE_TRY(resolve_gpus(call, request.gpus))) gpus.push_back(*gpu);
  }
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint(request.kernels), gpus.size()));
  for (const Kernel& kernel : request.kernels) GPUPROBE_TRY(validate(kernel));
  return explain(request.log, gpus, request.kernels);
}

}  // namespace

constinit const Method kExplainMethod = method<ExplainRequest, explain_log>(Role::kReader);

}  // namespace gpuprobe
