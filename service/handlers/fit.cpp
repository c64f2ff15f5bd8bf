#include "service/handler.hpp"

namespace gpuprobe {
namespace {

Result<FitResponse> fit(const Call&, const FitRequest&) {
  return unavailable("Fit is not built yet");
}

}  // namespace

constinit const Method kFitMethod = method<FitRequest, fit>(Role::kReader);

}  // namespace gpuprobe
