#include "tune/results.hpp"

#include <algorithm>
#include <gpuprobe/detail/coverage.hpp>
#include <set>

#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/spec/trial.hpp"
#include "core/suggest/choice_index.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {
namespace {

// Bit i is set if parameter i has several values.
std::uint64_t varying(const CompiledSpec& spec) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < spec.domains().size(); ++i)
    bits |= std::uint64_t{spec.domains()[i].size() > 1} << i;
  return bits;
}

Values launch_values(const Demand& demand) {
  Values values = values_of(demand.dimensions(Demand::kBlock));
  if (const Bytes shared = demand.slots[Demand::kDynamicShared]) values["dynamic_shared"] = shared;
  return values;
}

// The kernel that bound clients know by its id, if the job tunes its launch and nothing else.
const Kernel* served_kernel(const TuneJob& job, const CompiledSpec& spec,
                            const Candidates& candidates, const Profile& gpu) {
  // A client would not know what to pass, or that the launch needs a cluster.
  if (job.file.empty() || !job.spec.launch.cluster.empty()) return nullptr;
  for (const KernelArgument& argument : job.arguments) {
    if (argument.value &&
        (Expression::parse(*argument.value, spec.names())->uses() & varying(spec)) != 0)
      return nullptr;
  }
  std::set<Values> launches;
  for (const Point& point : candidates.points) {
    if (!launches.insert(launch_values(*spec.demand_of(point))).second) return nullptr;
  }
  const std::string id = Trial(spec, gpu).kernel().id;
  const auto image = std::ranges::find(job.spec.kernel.images, id, &Kernel::id);
  return id.empty() || image == job.spec.kernel.images.end() ? nullptr : &*image;
}

// All candidates share one size and rank, or their times could not be compared. Without
// tune.elements, the smallest launch is the nearest to one thread for each element. If others are
// far larger the grid does not follow the problem, and the results are for every size.
TuningTarget kernel_target(const TuneJob& job, const CompiledSpec& spec,
                           const Candidates& candidates, const Kernel& kernel, const Profile& gpu) {
  Count fewest = kUnbounded;
  Count most = 0;
  Count dimensions = 1;
  for (const Point& point : candidates.points) {
    const Demand demand = *spec.demand_of(point);
    const Dim3 grid = demand.dimensions(Demand::kGrid);
    const Dim3 block = demand.dimensions(Demand::kBlock);
    const Count threads = saturating_multiply(volume(grid), volume(block));
    fewest = std::min(fewest, threads);
    most = std::max(most, threads);
    dimensions = std::max<Count>({dimensions, rank_of(grid), rank_of(block)});
  }
  Choice blank{.kernel = kernel.id,
               .kernel_name = std::string(short_name(kernel)),
               .dimensions = dimensions};
  if (job.elements || most / 2 < fewest)
    blank.size_class = size_class_of(job.elements.value_or(fewest));
  return TuningTarget::of(std::move(blank), gpu);
}

}  // namespace

TuningTarget target_of(const TuneJob& job, const Profile& gpu) {
  Choice blank{.spec = job.spec.name, .kernel_name = job.kernel, .code = code_of(job.spec)};
  if (job.elements) blank.size_class = size_class_of(*job.elements);
  return TuningTarget::of(std::move(blank), gpu);
}

Result<std::string> store_results(Api& api, const TuneJob& job, const CompiledSpec& spec,
                                  const Candidates& candidates, const Profile& gpu,
                                  std::span<const Tried> tried, std::span<const Record> stored) {
  if (fastest(tried) == nullptr) return std::string();
  PutRequest request{{{.spec = job.spec}}};
  const auto add = [&](const TuningTarget& target, std::span<const Record> earlier,
                       auto values_at) {
    std::vector<Choice> results;
    for (const Tried& one : tried) {
      if (!one.inconclusive)
        results.push_back(target.result(values_at(candidates.points[one.candidate]), one));
    }
    add_results(target, std::move(results), earlier, request);
  };
  add(target_of(job, gpu), stored, [&](const Point& point) { return spec.values_of(point); });
  if (const Kernel* kernel = served_kernel(job, spec, candidates, gpu)) {
    request.records.push_back({.kernel = *kernel});
    add(kernel_target(job, spec, candidates, *kernel, gpu),
        GPUPROBE_TRY(stored_choices(api, kernel->id)),
        [&](const Point& point) { return launch_values(*spec.demand_of(point)); });
  }
  return GPUPROBE_TRY(api.call(request)).store;
}

}  // namespace gpuprobe
