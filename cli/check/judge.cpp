#include "cli/check/judge.hpp"

#include "core/rules/check.hpp"

namespace gpuprobe {
namespace {

// Results in one request.
constexpr std::size_t kBatch = 10'000;

// One question as it applies to one module.
struct Part {
  const Question* question;
  Images images;
  const Origin* origin = nullptr;
  std::optional<Count> runtime_version;
};

class Judge {
 public:
  Judge(Session& session, const Questions& questions, std::span<const Profile> gpus,
        const AnswerSink& sink)
      : session_(session), questions_(questions), gpus_(gpus), sink_(sink) {}

  Result<> run() {
    for (const Question& question : questions_.all()) {
      for (const Part& part : parts_of(question)) {
        const bool local = !question.launch.block && !part.images.empty();
        if (local || !joins_batch(part)) GPUPROBE_TRY(send_batch());
        local ? judge_here(part) : batch_.push_back(part);
      }
    }
    GPUPROBE_TRY(send_batch());
    deliver();
    return {};
  }

 private:
  std::vector<Part> parts_of(const Question& question) const {
    if (question.images.empty()) return {{&question, {}, nullptr, question.runtime_version}};
    std::vector<Part> parts;
    for (const Images images : split_modules(question.images)) {
      const Kernel& first = *images.front();
      parts.push_back({&question, images, questions_.origin_of(first),
                       question.runtime_version ? question.runtime_version : first.toolkit});
    }
    return parts;
  }

  // A request has one runtime, and either carries its kernels or names stored ones.
  bool joins_batch(const Part& part) const {
    return batch_.empty() || (batch_.size() * gpus_.size() < kBatch &&
                              batch_[0].runtime_version == part.runtime_version &&
                              batch_[0].images.empty() == part.images.empty());
  }

  Result<> send_batch() {
    if (batch_.empty()) return {};
    CheckRequest request{.runtime_version = batch_[0].runtime_version};
    for (const Profile& gpu : gpus_) request.gpus.push_back({.profile = gpu});
    // Modules may share a kernel's name, so each is sent under a number.
    std::unordered_map<const Kernel*, std::string> aliases;
    for (const Part& part : batch_) {
      Launch& launch = request.launches.emplace_back(part.question->launch);
      if (part.images.empty()) continue;
      const auto [alias, added] = aliases.emplace(part.images.front(), cat(aliases.size()));
      launch.kernel = alias->second;
      if (!added) continue;
      for (const Kernel* image : part.images)
        request.kernels.emplace_back(*image).name = launch.kernel;
    }
    CheckResponse response = GPUPROBE_TRY(session_.call(request));
    if (response.results.size() != batch_.size() * gpus_.size()) {
      return unavailable("the service answered for other GPUs than were asked");
    }
    auto result = response.results.begin();
    for (const Part& part : std::exchange(batch_, {})) {
      for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) take(part, gpu, std::move(*result++));
    }
    return {};
  }

  void judge_here(const Part& part) {
    const Launch& asked = part.question->launch;
    const bool triton = part.origin != nullptr && part.origin->launch && asked.dynamic_shared == 0;
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
      take(part, gpu,
           triton ? judge_triton(gpus_[gpu], part)
                  : check_images(gpus_[gpu], part.images, asked, {part.runtime_version}));
    }
  }

  // On another GPU Triton compiles again, with the same block and about the same shared memory.
  static CheckResult judge_triton(const Profile& gpu, const Part& part) {
    const Kernel& kernel = *part.images.front();
    Launch launch = *part.origin->launch;
    // Warp specialisation adds warps to those in the metadata.
    if (kernel.required_block) launch.block = kernel.required_block;
    CheckResult result = check_images(gpu, part.images, launch);
    if (!result.arch) {
      for (Finding& finding : result.findings) {
        if (finding.code.starts_with("no-kernel-image/"))
          finding.fix = "have Triton compile it on such a GPU";
      }
      const Kernel recompiled{.static_shared = kernel.static_shared,
                              .launch_bounds = volume(*launch.block)};
      for (Finding& finding : check_launch(gpu, recompiled, launch).findings) {
        result.findings.push_back(std::move(finding));
      }
    }
    for (Finding& finding : result.findings) {
      if (finding.code != "shared-memory/too-large") continue;
      finding.fix = cat("lower num_stages or the block sizes until Triton needs at most ",
                        *finding.limit, " bytes");
    }
    result.fixed.reset();
    return result;
  }

  void take(const Part& part, std::size_t gpu, CheckResult result) {
    const Question& question = *part.question;
    if (&question != current_) deliver();
    current_ = &question;
    if (!part.images.empty())
      result.kernel = part.origin != nullptr ? part.images.front()->name : question.launch.kernel;
    if (result.fixed) result.fixed->kernel = question.launch.kernel;
    if (question.recorded_on && question.recorded_on != gpus_[gpu].name) {
      result.arch.reset();
      result.unchecked.push_back(cat("recorded on ", *question.recorded_on,
                                     ": on another card the program might choose differently, "
                                     "and its kernel image may be missing or use other resources"));
    }
    const std::string_view file = part.origin != nullptr ? part.origin->file : std::string_view{};
    if (gpu == answers_.size()) return answers_.push_back({std::move(result), file});
    answers_[gpu].join(std::move(result), file);
  }

  void deliver() {
    if (current_ != nullptr) sink_(*current_, answers_);
    answers_.clear();
  }

  Session& session_;
  const Questions& questions_;
  std::span<const Profile> gpus_;
  const AnswerSink& sink_;
  std::vector<Part> batch_;
  // The question whose parts are being joined.
  const Question* current_ = nullptr;
  std::vector<Answer> answers_;
};

}  // namespace

Result<> judge(Session& session, const Questions& questions, std::span<const Profile> gpus,
               const AnswerSink& sink) {
  return Judge(session, questions, gpus, sink).run();
}

}  // namespace gpuprobe
