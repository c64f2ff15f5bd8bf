#include "cli/check/batches.hpp"

#include "core/kernel/nvidia_libraries.hpp"
#include "core/rules/check.hpp"
#include "core/rules/package_advice.hpp"
#include "io/in_order.hpp"
#include "io/threads.hpp"

namespace gpuprobe {
namespace {

// Results in a batch. A local batch stays in the CPU's cache; one for the store is worth a call.
constexpr Count kLocalBatch = 512;
constexpr Count kStoreBatch = 10'000;

struct CheckedBatch {
  CheckBatch batch;
  // For each item in order, one for each GPU.
  std::vector<GpuResult> results;

  std::span<GpuResult> results_of(std::size_t item) {
    const std::size_t gpus = results.size() / batch.items.size();
    return std::span(results).subspan(item * gpus, gpus);
  }
};

// Only NVIDIA can rebuild its libraries.
void advise_on_nvidia_library(GpuResult& one, const Profile& gpu, std::optional<Count> toolkit) {
  const auto advise = [&](Finding& finding, std::string_view file) {
    if (is_about_build(finding) && find_nvidia_library(file) != nullptr)
      finding.fix = nvidia_library_advice(gpu, finding, toolkit);
  };
  for (Finding& finding : one.result.findings) advise(finding, one.file_of(finding));
  for (auto& [finding, origin] : one.by_module) advise(finding, origin->file);
}

class BatchChecker {
 public:
  BatchChecker(Session& session, const CheckInput& input, std::span<const Profile> gpus,
               std::optional<std::string> build)
      : session_(session), input_(input), gpus_(gpus), build_(std::move(build)) {}

  Result<CheckedBatch> operator()(std::size_t index) const {
    CheckedBatch checked{GPUPROBE_TRY(input_.batch(index))};
    const std::vector<CheckItem>& items = checked.batch.items;
    checked.results.resize(items.size() * gpus_.size());
    // A request has one runtime version, so the stored kernels' items are grouped by theirs.
    std::map<std::optional<Count>, std::vector<std::size_t>> stored;
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i].images.empty() ? stored[items[i].runtime_version].push_back(i)
                              : check_here(items[i], checked.results_of(i));
    }
    for (const auto& [runtime, places] : stored) GPUPROBE_TRY(ask_store(checked, runtime, places));
    return checked;
  }

 private:
  void check_here(const CheckItem& item, std::span<GpuResult> results) const {
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
      GpuResult& one = results[gpu];
      FindingSources sources;
      one.result = check_images(gpus_[gpu], item.images, item.launch,
                                {.runtime_version = item.runtime_version, .sources = &sources});
      one.origin = input_.origin_of(*sources.decided_by);
      for (auto& [finding, image] : sources.by_module)
        one.by_module.emplace_back(std::move(finding), input_.origin_of(*image));
      if (one.origin != nullptr && has_error(one.result))
        advise_on_nvidia_library(one, gpus_[gpu], sources.decided_by->toolkit);
      // One description serves every kernel that a file of launches names.
      if (one.origin == nullptr) one.result.kernel = item.launch.kernel;
      if (!item.assumption.empty()) one.result.unchecked.emplace_back(item.assumption);
    }
  }

  Result<> ask_store(CheckedBatch& checked, std::optional<Count> runtime,
                     std::span<const std::size_t> places) const {
    CheckRequest request{.runtime_version = runtime, .build = build_};
    for (const Profile& gpu : gpus_) request.gpus.push_back({.profile = gpu});
    for (const std::size_t i : places) request.launches.push_back(checked.batch.items[i].launch);
    CheckResponse response = GPUPROBE_TRY(session_.call(request));
    if (response.results.size() != places.size() * gpus_.size()) {
      return unavailable("the service answered for other GPUs than were asked");
    }
    auto result = response.results.begin();
    for (const std::size_t i : places) {
      for (GpuResult& one : checked.results_of(i)) one.result = std::move(*result++);
    }
    return {};
  }

  Session& session_;
  const CheckInput& input_;
  std::span<const Profile> gpus_;
  std::optional<std::string> build_;
};

}  // namespace

Result<> check_in_batches(Session& session, CheckInput& input, std::span<const Profile> gpus,
                          const ResultSink& sink, const std::optional<std::string>& build) {
  const bool stored = input.need_store();
  const std::size_t batches =
      input.divide(divide_up(stored ? kStoreBatch : kLocalBatch, std::ssize(gpus)));
  // A session is for one thread.
  return make_in_order<CheckedBatch>(
      batches, stored ? 1 : usable_threads(),
      [&] { return BatchChecker(session, input, gpus, build); },
      [&](std::size_t, CheckedBatch&& checked) {
        for (std::size_t i = 0; i < checked.batch.items.size(); ++i)
          sink(checked.batch.items[i], checked.results_of(i));
      });
}

}  // namespace gpuprobe
