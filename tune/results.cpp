#include "tune/results.hpp"

#include <algorithm>
#include <set>

#include "core/base/try.hpp"
#include "core/spec/trial.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {
namespace {

// Every note starts with this. It tells a run's own choices from a user's bans and from imports.
std::string signature(const TuneJob& job) {
  const std::string size = job.elements ? cat(" in size class ", size_class_of(*job.elements)) : "";
  return cat("tuned as ", job.spec.name, size, ": ");
}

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

}  // namespace

bool is_from_earlier_run(const Choice& choice, const TuneJob& job, const Profile& gpu) {
  return choice.kind != ChoiceKind::kPinned && choice.note.starts_with(signature(job)) &&
         is_for(choice, gpu);
}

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

Result<std::vector<Record>> result_records(const TuneJob& job, const CompiledSpec& spec,
                                           const Candidates& candidates, const Profile& gpu,
                                           std::span<const Tried> tried) {
  const Kernel* kernel = served_kernel(job, spec, candidates, gpu);
  std::vector<Record> records{{.spec = job.spec}};
  if (kernel != nullptr) records.push_back({.kernel = *kernel});
  for (const Tried& one : tried) {
    const Point& point = candidates.points[one.candidate];
    const bool bad = one.times.empty();
    Choice choice{
        .spec = job.spec.name,
        .gpu = gpu.name,
        .values = spec.values_of(point),
        .kind = bad ? ChoiceKind::kBad : ChoiceKind::kMeasured,
        .compute_capability = gpu.compute_capability,
        .multiprocessors = gpu.multiprocessors,
        .kernel_name = job.kernel,
        .note = signature(job) + (bad ? one.failure : counted(std::ssize(one.times), "run"))};
    // What failed at one size is not trusted at any.
    if (!bad) choice.time_ms = median(one.times);
    if (!bad && job.elements) choice.size_class = size_class_of(*job.elements);
    records.push_back({.choice = choice});
    if (kernel == nullptr) continue;

    const Demand demand = GPUPROBE_TRY(spec.demand_of(point));
    const Count threads = saturating_multiply(volume(demand.dimensions(Demand::kGrid)),
                                              volume(demand.dimensions(Demand::kBlock)));
    choice.spec.clear();
    choice.kernel = kernel->id;
    choice.values = launch_values(demand);
    if (!bad) choice.size_class = size_class_of(job.elements.value_or(threads));
    records.push_back({.choice = std::move(choice)});
  }
  return records;
}

std::vector<std::string> superseded(std::span<const Record> stored, std::span<const Record> results,
                                    const TuneJob& job, const Profile& gpu) {
  std::set<std::pair<std::string, Values>> measured;
  for (const Record& result : results) {
    if (result.choice && result.choice->time_ms)
      measured.emplace(result.choice->kernel, result.choice->values);
  }
  std::vector<std::string> keys;
  for (const Record& record : stored) {
    const Choice& old = record.choice.value();
    if (!is_from_earlier_run(old, job, gpu)) continue;
    if (old.kind == ChoiceKind::kMeasured || measured.contains({old.kernel, old.values}))
      keys.push_back(record.key);
  }
  return keys;
}

}  // namespace gpuprobe
