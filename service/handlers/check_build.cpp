#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/kernel/build.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "core/rules/check.hpp"
#include "core/rules/package.hpp"
#include "io/json.hpp"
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
  // Its place among the build's kernels.
  std::size_t place = 0;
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

// Judges a build as `check` judges its file: by package if it holds any and no launch is given, and
// otherwise kernel by kernel.
class BuildJudge {
 public:
  BuildJudge(const Binary& build, std::span<const Kernel> images,
             std::span<const KernelIndex::Group> kernels, std::span<const Gpu> gpus,
             const Launch& launch)
      : kernels_(kernels), gpus_(gpus), launch_(launch) {
    launch_.kernel.clear();
    const bool packaged =
        !build.files.empty() || is_run_by_programs(find_nvidia_library(build.name));
    if (packaged && to_json(launch_) == to_json(Launch{})) judge_packages(build, images);
  }

  bool is_passed_over(std::size_t kernel, std::size_t gpu) const {
    return !in_package_.empty() && !in_package_[cell(kernel, gpu)].grade;
  }
  Grade grade(std::size_t kernel, std::size_t gpu) {
    return in_package_.empty() ? grade_of_result(by_kernel(kernel, gpu, {.describe = false}))
                               : in_package_[cell(kernel, gpu)].grade.value();
  }
  CheckResult result(std::size_t kernel, std::size_t gpu) {
    return in_package_.empty() ? by_kernel(kernel, gpu, {}) : in_package_[cell(kernel, gpu)].result;
  }

 private:
  // A kernel's worst result among the files that hold it.
  struct InPackage {
    CheckResult result;
    // Absent if every one of them passes it over.
    std::optional<Grade> grade;
  };

  std::size_t cell(std::size_t kernel, std::size_t gpu) const {
    return kernel * gpus_.size() + gpu;
  }

  void judge_packages(const Binary& build, std::span<const Kernel> images) {
    std::unordered_map<std::string_view, std::size_t> places;
    for (const KernelIndex::Group& kernel : kernels_)
      places.emplace(kernel.front()->name, places.size());
    in_package_.resize(kernels_.size() * gpus_.size());
    for_each_package(build, images, [&](const Package& package) {
      const PackageJudge judge(package);
      for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
        PackageVerdict verdict = judge.on(*gpus_[gpu]);
        for (PackageKernel& kernel : verdict.kernels) {
          InPackage& worst = in_package_[cell(places.at(kernel.images.front()->name), gpu)];
          std::optional<Grade> grade;
          if (!kernel.passed_over) grade = grade_of_result(kernel.result);
          if (grade >= worst.grade) worst = {std::move(kernel.result), grade};
        }
      }
    });
  }

  CheckResult by_kernel(std::size_t kernel, std::size_t gpu, const CheckOptions& options) {
    launch_.kernel = kernels_[kernel].front()->name;
    return check_images(*gpus_[gpu], kernels_[kernel], launch_, options);
  }

  std::span<const KernelIndex::Group> kernels_;
  std::span<const Gpu> gpus_;
  Launch launch_;
  // For each kernel and GPU, or empty.
  std::vector<InPackage> in_package_;
};

Result<CheckBuildResponse> check_build(const Call& call, const CheckBuildRequest& request) {
  constexpr Count kDefaultKernels = 100;
  constexpr Count kMostKernels = 1000;
  GPUPROBE_TRY(validate(request.launch));
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, request.gpus));
  const Binary build = GPUPROBE_TRY(stored_build(call, request.build));
  const std::vector<Kernel> images = GPUPROBE_TRY(images_in(call, build));
  for (const Kernel& image : images) GPUPROBE_TRY(at(image.name, validate(image)));
  const KernelIndex index(images);
  const std::span<const KernelIndex::Group> kernels = index.groups();
  const Count results = saturating_multiply(std::ssize(gpus), std::ssize(kernels));
  if (results > kMostResults)
    return too_large("kernels times GPUs is ", results, ", and the limit is ", kMostResults);
  CheckMeter meter(gpus.size());
  for (const KernelIndex::Group& kernel : kernels)
    GPUPROBE_TRY(meter.before(request.launch, kernel));

  BuildJudge judge(build, images, kernels, gpus, request.launch);
  CheckBuildResponse response{.build = build_name(build)};
  response.totals_by_gpu.resize(gpus.size());
  const std::vector<SearchWord> words = words_of_search(request.search);
  std::vector<GradedKernel> found;
  std::unordered_map<std::string_view, Count> overloads;
  for (std::size_t place = 0; place < kernels.size(); ++place) {
    GradedKernel graded{place};
    std::optional<Grade> worst;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
      if (judge.is_passed_over(place, gpu)) continue;
      const Grade grade = judge.grade(place, gpu);
      count_grade(graded.counts, grade);
      count_grade(response.totals_by_gpu[gpu], grade);
      worst = std::max(worst.value_or(grade), grade);
    }
    if (worst) count_grade(response.totals, *worst);
    const Kernel& first = *kernels[place].front();
    ++overloads[short_name(first)];
    if (has_every_word(first, words)) found.push_back(graded);
  }
  std::ranges::stable_sort(found, is_worse);
  response.total = std::ssize(found);

  for (const GradedKernel& graded :
       GPUPROBE_TRY(page_of(found, request, kDefaultKernels, kMostKernels))) {
    const Kernel& first = *kernels[graded.place].front();
    KernelVerdicts row{first.name, first.demangled, std::string(short_name(first))};
    if (overloads[short_name(first)] > 1 && !first.demangled.empty()) row.label = first.demangled;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
      if (judge.is_passed_over(graded.place, gpu))
        row.passed_over.push_back(std::ssize(row.results));
      row.results.push_back(judge.result(graded.place, gpu));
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
