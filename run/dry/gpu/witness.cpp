#include "run/dry/gpu/witness.hpp"

#include <algorithm>
#include <csignal>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/place.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe::dry {
namespace {

Witness* process_witness = nullptr;

// "cudaMemcpy at app.cu:41".
std::string call_and_place() {
  const std::string place = place_of_call();
  return cat(this_call->name, place.empty() ? "" : " at ", place);
}

}  // namespace

Witness::Witness() : writer_(environment(kDryFolderVariable).value_or("")) {
  writer_.set_locator(
      [](void*, char* place, std::size_t size) { place_of_call().copy(place, size); }, nullptr);
  writer_.send({});
}

bool Witness::is_first(DryNoteKind kind, std::string text) {
  return told_.emplace(kind, std::move(text)).second;
}

void Witness::tell(DryNote note) {
  constexpr std::size_t kMostNotes = 1'000;
  const bool has_room = told_.size() < kMostNotes || note.kind != DryNoteKind::kUnchecked;
  if (has_room && is_first(note.kind, note.text)) writer_.send({.note = std::move(note)});
}

void Witness::asked_about_memory() {
  asked_about_card();
  if (!std::exchange(asked_about_memory_, true)) {
    const ProgramMemory& held = gpu().memory.ledger().held();
    writer_.send({.allocated_before_asking = held.allocated + held.small_allocations});
  }
}

SeenOn Witness::seen_on() const {
  const Profile& card = gpu().card.profile;
  return {card.name, card.compute_capability, {adapted_.begin(), adapted_.end()}};
}

void Witness::not_modelled(std::string_view detail) {
  if (!is_first(DryNoteKind::kNotModelled, this_call->name)) return;
  const std::string place = place_of_call();
  tell({DryNoteKind::kNotModelled, cat(this_call->name, detail.empty() ? "" : " ", detail,
                                       " is not modelled", place.empty() ? "" : ", at ", place)});
}

void Witness::read_data(std::string_view what) {
  if (!is_first(DryNoteKind::kReadData)) return;
  tell({DryNoteKind::kReadData, cat(what, " was first read by ", call_and_place())});
}

void Witness::timed() {
  if (!is_first(DryNoteKind::kReadTime)) return;
  tell({DryNoteKind::kReadTime,
        cat("kernel times are made up, and were first read by ", call_and_place())});
}

Count& Witness::report(Report report) {
  report.gpu = gpu().card.profile.name;
  report.library = calling_library();
  // Triton builds one of these for each kernel.
  if (report.library.starts_with("__triton_launcher")) report.library = "Triton";
  if (report.finding.severity == Severity::kError && !failed_calls_) failed_calls_ = 0;
  Count& counter = journal_.report(std::move(report));
  flush();
  return counter;
}

void Witness::refuse_call(const CheckResult& result, std::string subject) {
  const auto error = std::ranges::find(result.findings, Severity::kError, &Finding::severity);
  if (error == result.findings.end()) return;
  Report refusal{.finding = *error, .subject = std::move(subject), .gpu = gpu().card.profile.name};
  refusal.finding.severity = Severity::kWarning;
  const std::string key = refusal.key();
  report(std::move(refusal));
  if (std::exchange(setback_, key) != key) writer_.send({.note = {{DryNoteKind::kSetback, key}}});
}

void Witness::recovered() {
  if (setback_.empty()) return;
  writer_.send({.note = {{DryNoteKind::kRecovered, std::exchange(setback_, {})}}});
}

void Witness::call_failed() {
  constexpr Count kMostFailedCalls = 10'000;
  if (!failed_calls_ || ++*failed_calls_ < kMostFailedCalls) return;
  unchecked(cat("the program was stopped, as it ignored ", kMostFailedCalls, " failed calls"));
  std::fflush(stdout);
  std::raise(SIGKILL);
}

void Witness::flush() {
  if (!journal_.has_news()) return;
  if (failed_calls_) failed_calls_ = 0;
  for (GuardEvent& event : journal_.take_news()) writer_.send(std::move(event));
}

Witness& witness() {
  if (process_witness == nullptr) process_witness = new Witness;
  return *process_witness;
}

void forget_witness() { process_witness = nullptr; }

}  // namespace gpuprobe::dry
