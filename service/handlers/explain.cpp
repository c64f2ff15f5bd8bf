#include "core/explain/explain.hpp"

#include "core/base/text.hpp"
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
  // Most of an answer does not depend on the card, so one that is not known is only noted.
  std::optional<std::string> unknown_card;
  if (!request.gpus.empty()) {
    const auto resolved = resolve_gpus(call, request.gpus);
    if (!resolved && resolved.error().kind != ErrorKind::kNotFound) return resolved.error();
    if (resolved) {
      for (const Gpu& gpu : *resolved) gpus.push_back(*gpu);
    } else {
      unknown_card = resolved.error().message;
    }
  }
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint(request.kernels), gpus.size()));
  for (const Kernel& kernel : request.kernels) GPUPROBE_TRY(validate(kernel));
  ExplainResponse response = explain(request.log, gpus, request.kernels);
  if (unknown_card) response.notes.push_back(cat("the given GPU was not used: ", *unknown_card));
  return response;
}

}  // namespace

constinit const Method kExplainMethod = method<ExplainRequest, explain_log>(Role::kReader);

}  // namespace gpuprobe
