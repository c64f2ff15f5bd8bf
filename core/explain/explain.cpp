#include "core/explain/explain.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/explain/named_gpu.hpp"
#include "core/explain/phrase_finder.hpp"
#include "core/explain/rule_evidence.hpp"

namespace gpuprobe {
namespace {

// The kinds of the findings that `gpuprobe run` left in the log.
void weigh_own_findings(const Log& log, CauseRanking& ranking) {
  for (const Place& place : log.findings) {
    const std::string_view kind = place.phrase.substr(place.phrase.find('[') + 1);
    const std::size_t message = place.line.find("]: ");
    if (message == std::string_view::npos) continue;
    ranking.support({kind, place.line.substr(message + 3), "apply the fix printed below that line"},
                    2 * kStrong, place.line);
  }
}

void weigh_error(const SeenError& seen, CauseRanking& ranking) {
  const CudaError& error = *seen.error;
  const bool warning = seen.place.is_warning();
  int weight = warning ? kSlight : kLikeliest;
  if (error.decides && !warning) weight = seen.guessed ? kStrong : kDecisive;
  for (const Theory* theory : error.theories) {
    if (theory == nullptr) break;
    ranking.support(*theory, weight, seen.place.line);
    weight = weight * 3 / 5;
  }
}

void weigh_sign(const SeenSign& seen, CauseRanking& ranking) {
  const Strength strength = seen.sign->strength;
  int weight = strength == Strength::kSuggests ? kLikeliest + 5
               : strength == Strength::kPoints ? kStrong
                                               : kDecisive;
  // Just under an error's own first cause.
  if (seen.place.is_warning()) weight = kLikeliest - (weight == kDecisive ? 5 : 10);
  ranking.support(*seen.sign->theory, weight, seen.place.line);
}

// Evidence goes in by its place in the log, since the first failure tends to cause the rest.
void weigh_words(const Log& log, CauseRanking& ranking) {
  auto error = log.errors.begin();
  for (const SeenSign& seen : log.signs) {
    for (; error != log.errors.end() && error->place.line.data() < seen.place.line.data();
         ++error) {
      weigh_error(*error, ranking);
    }
    if (seen.sign->strength != Strength::kHint) weigh_sign(seen, ranking);
  }
  for (; error != log.errors.end(); ++error) weigh_error(*error, ranking);
  for (const auto& [sign, place] : log.signs) {
    if (sign->strength != Strength::kHint) continue;
    // A launch whose arguments are packed by hand gets error 701 when they are wrong.
    const bool wrong_arguments = sign->theory == &theory::kWrongArguments;
    if (wrong_arguments ? ranking.has("registers") : ranking.has(sign->theory->kind)) {
      ranking.support(*sign->theory, kSlight, place.line);
    }
  }
}

// Whether a decided kind leaves nothing in the log unaccounted for.
bool accounts_for_all(const Log& log, std::string_view kind) {
  const bool explains_fault = std::ranges::any_of(log.signs, [&](const SeenSign& seen) {
    return seen.sign->strength == Strength::kExplainsFault && seen.sign->theory->kind == kind;
  });
  const bool errors_fit = std::ranges::all_of(log.errors, [&](const SeenError& seen) {
    const CudaError& error = *seen.error;
    if (error.moment == Moment::kFault && !error.decides) return explains_fault;
    return error.has_kind(kind) || seen.guessed;
  });
  // These can each be the root of a failure that looks decided as something else.
  const bool rival = std::ranges::any_of(log.signs, [&](const SeenSign& seen) {
    const Theory* theory = seen.sign->theory;
    if (theory == &theory::kWrongArguments) return kind == "registers";
    if (theory->kind == kind || seen.sign->strength == Strength::kHint) return false;
    return theory->kind == "stack" || theory->kind == "index-overflow" ||
           theory == &theory::kHostOnlyCall ||
           (theory->kind == "driver-too-old" && kind == "toolchain");
  });
  return errors_fit && !rival;
}

std::vector<std::string> next_steps(const Log& log, const ExplainResponse& response) {
  const auto leads = [&](std::string_view kinds) {
    const auto first =
        std::span(response.causes).first(std::min<std::size_t>(2, response.causes.size()));
    return std::ranges::any_of(first, [&](const Cause& c) { return mentions(c.kind, kinds); });
  };

  const auto is_fault = [](const SeenError& seen) { return seen.error->moment == Moment::kFault; };
  if (std::ranges::any_of(log.errors, is_fault))
    return {"gpuprobe run -- COMMAND", "compute-sanitizer COMMAND"};
  std::vector<std::string> steps;
  if (leads("no-kernel-image")) steps.emplace_back("gpuprobe check PROGRAM");
  if (leads("driver-too-old|toolchain")) steps.emplace_back("gpuprobe doctor");
  // A log with gpuprobe's own findings has been through a plain run already.
  if (!log.findings.empty() && leads("shared-memory|stack"))
    steps.emplace_back("gpuprobe run --repair -- COMMAND");
  if (steps.empty() || leads("program-bug")) steps.emplace_back("gpuprobe run -- COMMAND");
  return steps;
}

void add_notes(const Log& log, std::span<const Profile> gpus, ExplainResponse& response) {
  if (response.cuda_error == "cudaErrorMisalignedAddress") {
    const std::optional<Bytes> alignment = gpus.empty() ? std::nullopt : gpus[0].texture_alignment;
    response.notes.push_back(cat(
        "the device's texture alignment", alignment ? cat(" of ", *alignment, " bytes") : "",
        " is not the cause: it applies to textures only, and every GPU needs an access aligned to "
        "its own size"));
  }
  if (!response.certain && !log.errors.empty() && log.errors[0].error->moment == Moment::kFault) {
    response.notes.emplace_back(
        "a fault is reported by a later call, so the line in the log may be innocent; "
        "CUDA_LAUNCH_BLOCKING=1 makes the launch itself report it");
  }
}

}  // namespace

ExplainResponse explain(std::string_view text, std::span<const Profile> gpus,
                        std::span<const Kernel> kernels) {
  const std::string plain = excerpt(text);
  const Log log = read_log(plain);
  const std::optional<Profile> named = gpus.empty() ? gpu_named_in(log) : std::nullopt;
  if (named) gpus = {&*named, 1};

  ExplainResponse response;
  if (gpus.size() == 1) response.gpu = gpus[0].name;
  if (!log.errors.empty()) response.cuda_error = log.errors[0].error->name;
  CauseRanking ranking;
  weigh_own_findings(log, ranking);
  weigh_words(log, ranking);
  RuleEvidence{log, gpus, kernels}.weigh(ranking, response.notes);

  const std::vector<std::string> decided = ranking.decided();
  response.certain = decided.size() == 1 && accounts_for_all(log, decided[0]);
  response.causes = std::move(ranking).causes();
  if (response.certain) {
    response.causes.resize(1);
    // What was ruled out no longer matters.
    response.notes.clear();
  } else {
    response.next_steps = next_steps(log, response);
  }
  add_notes(log, gpus, response);
  return response;
}

}  // namespace gpuprobe
