#include <gpuprobe/types/explain.hpp>

#include "service/handler.hpp"

namespace gpuprobe {
namespace {

Result<ExplainResponse> explain(const Call&, const ExplainRequest&) {
  return unavailable("Explain is not built yet");
}

}  // namespace

constinit const Method kExplainMethod = method<ExplainRequest, explain>(Role::kReader);

}  // namespace gpuprobe
