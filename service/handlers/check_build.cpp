#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/rules/check.hpp"
#include "io/record_text.hpp"
#include "service/gpus.hpp"
#include "service/handler.hpp"
#include "service/limits.hpp"
#include "service/paging.hpp"
#include "service/store/keys.hpp"
#include "service/stored_kernels.hpp"
#include "service/verdict_counts.hpp"

namespace gpuprobe {
namespace {

struct GradedKernel {
  const KernelIndex::Group* images;
  // Of the GPUs.
  VerdictCounts counts;
};

bool is_worse(const GradedKernel& a, const GradedKernel& b) {
  return std::tie(a.counts.fails, a.counts.unknown, a.counts.warned) >
         std::tie(b.counts.fails, b.counts.unknown, b.counts.warned);
}

Grade grade_of_result(const CheckResult& result) {
  return grade_of(result.verdict,
                  std::ranges::count(result.findings, Severity::kWarning, &Finding::severity) > 0);
}

bool has_every_word(const Kernel& kernel, std::span<const SearchWord> words) {
  if (words.empty()) return true;
  const std::string names = lower(cat(kernel.demangled, ' ', kernel.name));
  return std::ranges::all_of(
      words, [&](const SearchWord& word) { return names.find(word.text) != std::string::npos; });
}

Result<Binary> stored_build(const Call& call, const std::string& name) {
  const std::vector<RecordHead> builds =
      GPUPROBE_TRY(builds_named(GPUPROBE_TRY(stored_builds(call)), name));
  std::optional<Record> record = GPUPROBE_TRY(call.find_key(builds.front().key));
  if (record && record->binary) return *std::move(record->binary);
  return not_found(quoted(name), " has just been deleted from the store");
}

Result<CheckBuildResponse> check_build(const Call& call, const CheckBuildRequest& request) {
  constexpr Count kDefaultKernels = 100;
  constexpr Count kMostKernels = 1000;
  GPUPROBE_TRY(validate(request.launch));
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, request.gpus));
  const Binary build = GPUPROBE_TRY(stored_build(call, request.build));
  const std::vector<Kernel> images = GPUPROBE_TRY(images_in(call, build));
  for (const Kernel& image : images) GPUPROBE_TRY(at(image.name, validate(image)));
  const KernelIndex index(images);
  const Count results = saturating_multiply(std::ssize(gpus), std::ssize(index.groups()));
  if (results > kMostResults)
    return too_large("kernels times GPUs is ", results, ", and the limit is ", kMostResults);
  CheckMeter meter(gpus.size());
  for (const KernelIndex::Group& kernel : index.groups())
    GPUPROBE_TRY(meter.before(request.launch, kernel));

  CheckBuildResponse response{.build = build_name(build)};
  response.totals_by_gpu.resize(gpus.size());
  const std::vector<SearchWord> words = words_of_search(request.search);
  std::vector<GradedKernel> found;
  std::unordered_map<std::string_view, Count> overloads;
  Launch launch = request.launch;
  for (const KernelIndex::Group& kernel : index.groups()) {
    launch.kernel = kernel.front()->name;
    GradedKernel graded{&kernel};
    Grade worst = Grade::kOk;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      const Grade grade =
          grade_of_result(check_images(*gpus[i], kernel, launch, {.describe = false}));
      count_grade(graded.counts, grade);
      count_grade(response.totals_by_gpu[i], grade);
      worst = std::max(worst, grade);
    }
    count_grade(response.totals, worst);
    ++overloads[short_name(*kernel.front())];
    if (has_every_word(*kernel.front(), words)) found.push_back(graded);
  }
  std::ranges::stable_sort(found, is_worse);
  response.total = std::ssize(found);

  for (const GradedKernel& graded :
       GPUPROBE_TRY(page_of(found, request, kDefaultKernels, kMostKernels))) {
    const Kernel& first = *graded.images->front();
    KernelVerdicts row{first.name, first.demangled, std::string(short_name(first))};
    if (overloads[short_name(first)] > 1 && !first.demangled.empty()) row.label = first.demangled;
    launch.kernel = first.name;
    for (const Gpu& gpu : gpus) {
      row.results.push_back(check_images(*gpu, *graded.images, launch));
      row.results.back().build = response.build;
      GPUPROBE_TRY(meter.after(row.results.back()));
    }
    response.kernels.push_back(std::move(row));
  }
  return response;
}

}  // namespace

constinit const Method kCheckBuildMethod = method<CheckBuildRequest, check_build>(Role::kReader);

}  // namespace gpuprobe
