#include "run/guard/stopwatch.hpp"

#include "core/explain/theories.hpp"
#include "cuda/driver.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostRunning = 64;
// Windows' default, which WSL shares. X allows a few seconds more, and publishes no figure.
constexpr Count kShortestLimitMs = 2000;

// By its first name: CUDA 13's headers map it to a version that older drivers lack.
CUresult elapsed(float* milliseconds, const Stopwatch::Lap& lap) {
  using Elapsed = CUresult (*)(float*, CUevent, CUevent);
  static const Elapsed call = driver_function(Elapsed{}, "cuEventElapsedTime");
  return call(milliseconds, lap.start, lap.stop);
}

}  // namespace

std::optional<Stopwatch::Lap> Stopwatch::start(const KnownKernel& kernel, const LaunchShape& shape,
                                               CUstream stream) {
  Lap lap{.kernel = &kernel, .shape = shape};
  if (running_.size() >= kMostRunning ||
      GPUPROBE_CU(cuEventCreate)(&lap.start, CU_EVENT_DEFAULT) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  GPUPROBE_CU(cuEventCreate)(&lap.stop, CU_EVENT_DEFAULT);
  GPUPROBE_CU(cuEventRecord)(lap.start, stream);
  return lap;
}

void Stopwatch::stop(const Lap& lap, CUstream stream) {
  GPUPROBE_CU(cuEventRecord)(lap.stop, stream);
  running_.push_back(lap);
}

void Stopwatch::collect(Journal& journal) {
  std::erase_if(running_, [&](const Lap& lap) {
    float milliseconds = 0;
    const CUresult result = elapsed(&milliseconds, lap);
    if (result == CUDA_ERROR_NOT_READY) return false;
    if (result == CUDA_SUCCESS && milliseconds >= kShortestLimitMs / 2.0) {
      Report report = lap.kernel->report(
          {.code = "watchdog/near-limit",
           .severity = Severity::kWarning,
           .message = "the kernel runs long enough for a display's watchdog to end it",
           .requested = static_cast<Count>(milliseconds),
           .limit = kShortestLimitMs,
           .fix = std::string(theory::kWatchdog.fix),
           .unit = "ms",
           .why = "this GPU has a time limit: 2 seconds on Windows, a few more under X"});
      report.launch = lap.shape.launch();
      journal.report(std::move(report));
    }
    GPUPROBE_CU(cuEventDestroy)(lap.start);
    GPUPROBE_CU(cuEventDestroy)(lap.stop);
    return true;
  });
}

}  // namespace gpuprobe
