#include "cli/run/keep.hpp"

#include <algorithm>
#include <set>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/launch_lines.hpp"

namespace gpuprobe {

Result<> record_launches(const std::string& path, const GuardedRun& run) {
  if (run.summary.processes == 0) return {};
  std::string lines;
  for (const auto& [seen, kernel] : run.tally.launches()) {
    lines += write_launch_line(
        {.launch = seen.launch, .resources = *kernel, .gpu = seen.gpu, .count = seen.count});
  }
  return write_file(path, lines);
}

Result<> store_launches(Session& session, const Tally& tally) {
  constexpr std::size_t kMostStored = 2'000;
  std::vector<const Tally::Distinct*> launches;
  for (const Tally::Distinct& distinct : tally.launches()) launches.push_back(&distinct);
  if (launches.empty()) return {};
  std::ranges::stable_sort(launches, std::greater{}, [](const Tally::Distinct* distinct) {
    return std::pair(!distinct->seen.findings.empty(), distinct->seen.count);
  });
  launches.resize(std::min(launches.size(), kMostStored));

  PutRequest request;
  std::set<const Kernel*> kernels;
  for (const Tally::Distinct* distinct : launches) {
    const Kernel* kernel = distinct->kernel;
    // One that the driver could not load has nothing to tell.
    if (kernel->registers && !kernel->name.empty() && kernels.insert(kernel).second) {
      request.records.push_back({.kernel = *kernel});
    }
    request.records.push_back({.launch = distinct->seen});
  }
  GPUPROBE_TRY(session.call(request));
  return {};
}

}  // namespace gpuprobe
