#include "core/explain/explain.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/explain/named_gpu.hpp"
#include "core/explain/next_steps.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/remedy.hpp"
#include "core/explain/rule_evidence.hpp"
#include "core/explain/versions.hpp"

namespace gpuprobe {
namespace {

// The findings that `gpuprobe run` left in the log. They outweigh its other words.
void weigh_own_findings(const Log& log, CauseRanking& ranking) {
  for (const Place& place : log.findings) {
    const std::size_t end = place.line.find("]: ", place.before().size());
    if (end == std::string_view::npos) continue;
    const std::size_t start = place.line.find('[', place.before().size()) + 1;
    ranking.support({.code = printable(place.line.substr(start, end - start)),
                     .message = printable(place.line.substr(end + 3)),
                     .fix = "apply the fix printed below that line"},
                    2 * kStrong, place.line);
  }
}

int next_weight(int weight) { return weight * 3 / 5; }

// `causes` are the likeliest first, and then nulls.
void support_in_turn(std::span<const Diagnosis* const> causes, int weight, const Place& place,
                     CauseRanking& ranking) {
  for (const Diagnosis* cause : causes) {
    if (cause == nullptr) break;
    ranking.support(*cause, weight, place.line);
    weight = next_weight(weight);
  }
}

void weigh_error(const SeenError& seen, CauseRanking& ranking) {
  const CudaError& error = *seen.error;
  const bool warning = seen.place.is_warning();
  int weight = warning ? kSlight : kLikeliest;
  if (error.decides && !warning) weight = seen.guessed ? kStrong : kDecisive;
  support_in_turn(error.diagnoses, weight, seen.place, ranking);
}

int weight_of(const SeenSymptom& seen) {
  // A symptom that goes with an error is no weaker for standing in a warning before it.
  if (seen.place.is_warning() && seen.symptom->error == 0) {
    if (seen.symptom->printed_by == PrintedBy::kAnySoftware && seen.strength < Strength::kDecides)
      return kSlight / 2;
    // Just under an error's own first cause.
    return kLikeliest - (seen.strength >= Strength::kDecides ? 5 : 10);
  }
  if (seen.strength <= Strength::kSuggests) return kLikeliest + 5;
  // More particular wording weighs a little more, so that it gives the cause's message.
  const Symptom& symptom = *seen.symptom;
  const bool general =
      symptom.printed_by == PrintedBy::kAnySoftware || symptom.diagnosis == &diagnosis::kAssertion;
  const int particular = general ? 0 : symptom.error == 0 ? 1 : 2;
  return particular + (seen.strength == Strength::kPoints ? kStrong : kDecisive);
}

void weigh_symptom(const SeenSymptom& seen, CauseRanking& ranking) {
  // Attention over a long sequence can really ask for a terabyte, but hardly for eight.
  constexpr Bytes kTebibyte = 1024 * kGiB;
  int weight = weight_of(seen);
  if (seen.symptom->figures == Figures::kAllocation) {
    const std::vector<Count> figures = figures_in(seen.place.after);
    if (!figures.empty() && figures[0] >= kTebibyte) {
      weight = std::min(weight, kStrong);
      ranking.support(diagnosis::kGarbageSize,
                      figures[0] >= 8 * kTebibyte ? 3 * kStrong : kLikeliest, seen.place.line);
    }
  }
  ranking.support(*seen.symptom->diagnosis, weight, seen.place.line);
  support_in_turn(seen.symptom->others, next_weight(weight), seen.place, ranking);
}

// Evidence goes in by its place in the log, since the first failure tends to cause the rest.
void weigh_words(const Log& log, CauseRanking& ranking) {
  auto error = log.errors.begin();
  for (const SeenSymptom& seen : log.symptoms) {
    for (; error != log.errors.end() && error->place.line.data() < seen.place.line.data();
         ++error) {
      weigh_error(*error, ranking);
    }
    if (seen.strength != Strength::kHint) weigh_symptom(seen, ranking);
  }
  for (; error != log.errors.end(); ++error) weigh_error(*error, ranking);
  for (const SeenSymptom& seen : log.symptoms) {
    if (seen.strength != Strength::kHint) continue;
    const Diagnosis& cause = *seen.symptom->diagnosis;
    // A launch whose arguments are packed by hand gets error 701 when they are wrong.
    if (ranking.has(&cause == &diagnosis::kWrongArguments ? FindingKind::kRegisters : cause.kind))
      ranking.support(cause, kSlight, seen.place.line);
  }
}

// Removes the symptoms that are no failure on this GPU, and says why.
void drop_harmless_symptoms(Log& log, std::span<const Profile> gpus,
                            std::vector<std::string>& notes) {
  const auto all_have = [&](auto test) {
    return !gpus.empty() && std::ranges::all_of(gpus, [&](const Profile& gpu) {
      return gpu.compute_capability && test(gpu.compute_capability.value());
    });
  };
  std::erase_if(log.symptoms, [&](const SeenSymptom& seen) {
    if (seen.symptom->diagnosis == &diagnosis::kHopperOnly)
      return all_have([](ComputeCapability own) { return own.sm() == 90; });
    if (seen.symptom->figures != Figures::kCapabilities) return false;
    const Count oldest = version_after(seen.place.after, "(").value_or(0);
    const Count newest = version_after(seen.place.after, ") -").value_or(0);
    if (!all_have(
            [&](ComputeCapability own) { return own.sm() >= oldest && own.major <= newest / 10; }))
      return false;
    notes.push_back(
        cat("PyTorch's warning about the compute capability is harmless: its code for sm_", newest,
            " runs on every GPU of the same major version"));
    return true;
  });
}

// Whether a decided kind leaves nothing in the log unaccounted for.
bool accounts_for_all(const Log& log, FindingKind kind) {
  const bool explains_fault = std::ranges::any_of(log.symptoms, [&](const SeenSymptom& seen) {
    return seen.strength == Strength::kExplainsFault && seen.symptom->diagnosis->kind == kind;
  });
  const bool errors_fit = std::ranges::all_of(log.errors, [&](const SeenError& seen) {
    const CudaError& error = *seen.error;
    if (error.moment == Moment::kFault && !error.decides) return explains_fault;
    return error.has_kind(kind) || seen.guessed;
  });
  // These can each be the root of a failure that looks decided as something else.
  const bool rival = std::ranges::any_of(log.symptoms, [&](const SeenSymptom& seen) {
    const Diagnosis* other = seen.symptom->diagnosis;
    if (other == &diagnosis::kWrongArguments) return kind == FindingKind::kRegisters;
    if (other->kind == kind || seen.strength == Strength::kHint) return false;
    return other->kind == FindingKind::kStack || other->kind == FindingKind::kIndexOverflow ||
           other->kind == FindingKind::kMachine || other == &diagnosis::kHostOnlyCall ||
           (other->kind == FindingKind::kDriverTooOld && kind == FindingKind::kToolchain);
  });
  return errors_fit && !rival;
}

void add_notes(const Log& log, std::span<const Profile> gpus, ExplainResponse& response) {
  if (response.cuda_error == "cudaErrorMisalignedAddress") {
    const std::optional<Bytes> alignment = gpus.empty() ? std::nullopt : gpus[0].texture_alignment;
    response.notes.push_back(cat(
        "the device's texture alignment", alignment ? cat(" of ", *alignment, " bytes") : "",
        " is not the cause: it applies to textures only, and every GPU needs an access aligned to "
        "its own size"));
  }
  if (response.certain) return;
  for (const FalseAlarm* alarm : log.false_alarms) response.notes.emplace_back(alarm->note);
  if (!log.errors.empty() && log.errors[0].error->moment == Moment::kFault) {
    response.notes.emplace_back(
        "a fault is reported by a later call, so the line in the log may be innocent; "
        "CUDA_LAUNCH_BLOCKING=1 makes the launch itself report it");
  }
  if (!log.shows_cuda && log.symptoms.empty() && !log.errors.empty())
    response.notes.emplace_back(
        "other software prints these words too, and the log does not show CUDA");
}

}  // namespace

ExplainResponse explain(std::string_view text, std::span<const Profile> gpus,
                        std::span<const Kernel> kernels) {
  const std::string plain = excerpt(text);
  Log log = read_log(plain);
  const std::vector<Profile> named = gpus.empty() ? gpus_named_in(log) : std::vector<Profile>{};
  const std::span<const Profile> possible = gpus.empty() ? named : gpus;
  // Of several GPUs in a log, any may be the one that failed, or none of them.
  if (named.size() == 1) gpus = named;

  ExplainResponse response;
  if (gpus.size() == 1) response.gpu = gpus[0].name;
  if (!log.errors.empty()) response.cuda_error = log.errors[0].error->name;
  drop_harmless_symptoms(log, possible, response.notes);
  CauseRanking ranking;
  weigh_own_findings(log, ranking);
  weigh_words(log, ranking);
  weigh_versions(log, gpus.size() == 1 ? gpus.data() : nullptr, ranking);
  std::vector<std::string> ruled_out;
  RuleEvidence{log, gpus, kernels}.weigh(ranking, ruled_out);

  const std::vector<FindingKind> decided = ranking.decided();
  const bool not_nvidias = log.shows_other_platform && possible.empty();
  response.certain = decided.size() == 1 && accounts_for_all(log, decided[0]) && !not_nvidias;
  std::vector<RankedCause> causes = std::move(ranking).causes();
  if (response.certain) {
    causes.resize(1);
  } else {
    response.next_steps = next_steps(log, causes);
    response.notes.insert(response.notes.end(), ruled_out.begin(), ruled_out.end());
  }
  for (RankedCause& ranked : causes) {
    ranked.cause.fix = remedy(ranked, log, possible);
    response.causes.push_back(std::move(ranked.cause));
  }
  if (not_nvidias && !causes.empty())
    response.notes.emplace_back(
        "the log is not from an NVIDIA GPU, so CUDA's limits may not apply");
  add_notes(log, gpus, response);
  return response;
}

}  // namespace gpuprobe
