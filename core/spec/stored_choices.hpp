#pragma once

#include <memory>

#include "core/spec/solver.hpp"
#include "core/suggest/choice_index.hpp"

namespace gpuprobe {

// The stored choice that one GPU gets.
struct ServedChoice {
  const Choice* choice;
  Point point;
  // Its basis, and the choices that it was the best of.
  RankedGroup group;
};

// Chooses among the pins and measurements of one spec. The spec and the choices must outlive it.
// Not thread-safe.
class StoredChoices {
 public:
  StoredChoices(const CompiledSpec& spec, std::span<const Choice> choices);

  const ChoiceIndex& index() const { return index_; }
  // The most choices of one group that were looked at so far.
  Count depth() const { return depth_; }

  // The best one that the spec still allows, that is not banned, and that is known to launch.
  Result<std::optional<ServedChoice>> serve(FitTarget& target, std::optional<Count> size_class);

  // One GPU of several, with what it gets by itself.
  struct Member {
    FitTarget* target;
    std::optional<ServedChoice> served;
    Verdict verdict = Verdict::kUnknown;

    // Of this build or an earlier one.
    bool has_pin() const { return served && served->choice->kind == ChoiceKind::kPinned; }
  };
  // Stored values that suit every member. Where any has a pin, these are the least demanding of the
  // pins. Otherwise they are the measured values that slow their worst GPU least.
  Result<std::optional<Point>> serve_all(std::vector<Member> members);

 private:
  struct Costs {
    Point point;
    Demand demand;
    SpecUsage usage;
  };

  // Null if the spec does not allow the choice.
  const Costs* costs_of(const Choice& choice);
  // `has_run` says that the choice's values were measured on the target's own model.
  Result<Verdict> verdict_on(FitTarget& target, const Choice& choice, bool has_run = false);
  std::vector<const Choice*> least_demanding_pins(std::span<const Member> members);

  const CompiledSpec& spec_;
  std::span<const Choice> choices_;
  ChoiceIndex index_;
  // For each choice, once it has been asked for.
  std::vector<std::optional<std::unique_ptr<Costs>>> costs_;
  Count steps_ = 0;
  Count depth_ = 0;
};

}  // namespace gpuprobe
