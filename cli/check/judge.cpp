#include "cli/check/judge.hpp"

#include "core/rules/check.hpp"
#include "io/in_order.hpp"
#include "io/threads.hpp"

namespace gpuprobe {
namespace {

// Results in a batch: few enough to stay in the cache, or enough to be worth a call.
constexpr Count kLocalBatch = 512;
constexpr Count kStoreBatch = 10'000;

struct Judged {
  QuestionBatch asked;
  // For each question in order, one for each GPU.
  std::vector<Answer> answers;
};

// On another GPU Triton compiles again, with the same block and about the same shared memory.
CheckResult judge_triton(const Profile& gpu, Images images, Launch launch) {
  const Kernel& kernel = *images.front();
  // Warp specialisation adds warps to those in the metadata.
  if (kernel.required_block) launch.block = kernel.required_block;
  CheckResult result = check_images(gpu, images, launch);
  if (!result.arch) {
    for (Finding& finding : result.findings) {
      if (is(finding, FindingKind::kNoKernelImage))
        finding.fix = "have Triton compile it on such a GPU";
    }
    const Kernel recompiled{.static_shared = kernel.static_shared,
                            .launch_bounds = volume(*launch.block)};
    for (Finding& finding : check_launch(gpu, recompiled, launch).findings) {
      result.findings.push_back(std::move(finding));
    }
  }
  for (Finding& finding : result.findings) {
    if (!is(finding, FindingCode::kSharedTooLarge)) continue;
    finding.fix = cat("lower num_stages or the block sizes until Triton needs at most ",
                      *finding.limit, " bytes");
  }
  result.fixed.reset();
  return result;
}

// `images` are those of one module.
CheckResult judge_module(const Profile& gpu, const Question& question, Images images,
                         const Origin* origin) {
  const Launch& launch = question.launch;
  if (origin != nullptr && origin->launch && !launch.block && launch.dynamic_shared == 0)
    return judge_triton(gpu, images, *origin->launch);
  CheckResult result =
      check_images(gpu, images, launch,
                   {question.runtime_version ? question.runtime_version : images.front()->toolkit});
  if (origin == nullptr) result.kernel = launch.kernel;
  if (question.recorded_on && question.recorded_on != gpu.name) {
    result.arch.reset();
    result.unchecked.push_back(cat("recorded on ", *question.recorded_on,
                                   ": on another card the program might choose differently, "
                                   "and its kernel image may be missing or use other resources"));
  }
  return result;
}

class Judge {
 public:
  Judge(Session& session, const Questions& questions, std::span<const Profile> gpus)
      : session_(session), questions_(questions), gpus_(gpus) {}

  Result<Judged> operator()(std::size_t batch) const {
    Judged judged{GPUPROBE_TRY(questions_.batch(batch))};
    const std::vector<Question>& asked = judged.asked.questions;
    judged.answers.resize(asked.size() * gpus_.size());
    // A request has one runtime.
    std::map<std::optional<Count>, std::vector<std::size_t>> stored;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      asked[i].images.empty() ? stored[asked[i].runtime_version].push_back(i)
                              : judge_here(asked[i], answers_to(judged, i));
    }
    for (const auto& [runtime, places] : stored) GPUPROBE_TRY(ask_store(judged, runtime, places));
    return judged;
  }

  std::span<Answer> answers_to(Judged& judged, std::size_t question) const {
    return std::span(judged.answers).subspan(question * gpus_.size(), gpus_.size());
  }

 private:
  void judge_here(const Question& question, std::span<Answer> answers) const {
    for (const Images images : split_modules(question.images)) {
      const Origin* origin = questions_.origin_of(*images.front());
      const std::string_view file = origin != nullptr ? origin->file : std::string_view{};
      for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
        CheckResult result = judge_module(gpus_[gpu], question, images, origin);
        if (images.data() != question.images.data()) {
          answers[gpu].join(std::move(result), file);
          continue;
        }
        answers[gpu].result = std::move(result);
        answers[gpu].file = file;
      }
    }
  }

  Result<> ask_store(Judged& judged, std::optional<Count> runtime,
                     std::span<const std::size_t> places) const {
    CheckRequest request{.runtime_version = runtime};
    for (const Profile& gpu : gpus_) request.gpus.push_back({.profile = gpu});
    for (const std::size_t i : places) request.launches.push_back(judged.asked.questions[i].launch);
    CheckResponse response = GPUPROBE_TRY(session_.call(request));
    if (response.results.size() != places.size() * gpus_.size()) {
      return unavailable("the service answered for other GPUs than were asked");
    }
    auto result = response.results.begin();
    for (const std::size_t i : places) {
      for (Answer& answer : answers_to(judged, i)) answer.result = std::move(*result++);
    }
    return {};
  }

  Session& session_;
  const Questions& questions_;
  std::span<const Profile> gpus_;
};

}  // namespace

Result<> judge(Session& session, Questions& questions, std::span<const Profile> gpus,
               const AnswerSink& sink) {
  const bool stored = questions.need_store();
  const std::size_t batches =
      questions.divide(divide_up(stored ? kStoreBatch : kLocalBatch, std::ssize(gpus)));
  const Judge judge_batch(session, questions, gpus);
  // A session is for one thread.
  return make_in_order<Judged>(
      batches, stored ? 1 : usable_threads(), [&] { return judge_batch; },
      [&](std::size_t, Judged judged) {
        for (std::size_t i = 0; i < judged.asked.questions.size(); ++i)
          sink(judged.asked.questions[i], judge_batch.answers_to(judged, i));
      });
}

}  // namespace gpuprobe
