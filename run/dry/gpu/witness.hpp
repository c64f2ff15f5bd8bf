#pragma once

#include <set>

#include "run/dry/gpu/contents.hpp"
#include "run/report/dry_note.hpp"
#include "run/report/event_writer.hpp"
#include "run/report/journal.hpp"

namespace gpuprobe::dry {

// Tells `gpuprobe run` what this process did, as it happens. Not thread-safe.
class Witness {
 public:
  Witness();

  // Each distinct text is told once.
  void unchecked(std::string text) { tell({DryNoteKind::kUnchecked, std::move(text)}); }
  void doubt(std::string text) { tell({DryNoteKind::kDoubt, std::move(text)}); }
  void static_runtime(std::string library) {
    tell({DryNoteKind::kStaticRuntime, std::move(library)});
  }
  void asked_about_card() { tell({DryNoteKind::kAskedAboutCard}); }
  // For recordings, which `check` may judge for another card.
  void adapted(Adaptation evidence) { adapted_.insert(evidence); }
  void asked_about_memory();
  SeenOn seen_on() const;
  // The rest are about the call that this thread is in.
  void not_modelled(std::string_view detail);
  // Only the first read of each kind is told. `what` is "data that a kernel may have written".
  void read_data(std::string_view what);
  void timed();

  // Returns the finding's counter.
  Count& report(Report report);
  // The card refuses a call other than a launch, for the result's first error. That is a warning,
  // unless the program fails before it has recovered.
  void refuse_call(const CheckResult& result, std::string subject);
  void recovered();
  // Ends the process if it has been refused and is stuck, repeating calls that fail.
  void call_failed();

  Journal& journal() { return journal_; }
  // Sends what the journal has collected.
  void flush();

 private:
  void tell(DryNote note);
  bool is_first(DryNoteKind kind, std::string text = "");

  EventWriter writer_;
  Journal journal_{writer_.counters()};
  std::set<std::pair<DryNoteKind, std::string>> told_;
  std::set<Adaptation> adapted_;
  bool asked_about_memory_ = false;
  // Since anything new happened. Absent until a finding of severity error.
  std::optional<Count> failed_calls_;
  // The key of the refused call that the program has yet to get past.
  std::string setback_;
};

// Made on first use, which counts the process as part of the run.
Witness& witness();
// For the child of a fork, which must not count in its parent's file.
void forget_witness();

}  // namespace gpuprobe::dry
