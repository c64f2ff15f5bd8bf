#pragma once

#include <gpuprobe/types/explain.hpp>

#include "core/explain/diagnoses.hpp"

namespace gpuprobe {

// Weights of evidence. An error's own causes start at kLikeliest and fall from there.
constexpr int kDecisive = 1000;
constexpr int kStrong = 100;
constexpr int kLikeliest = 50;
constexpr int kSlight = 25;

struct RankedCause {
  FindingKind kind;
  Cause cause;
  // Null if only a finding supports this kind.
  const Diagnosis* diagnosis = nullptr;
  // The sum of its evidence, and the weightiest piece.
  int total = 0;
  int best = 0;
};

// Adds up the evidence for each kind of cause. The weightiest piece gives the message and the fix.
class CauseRanking {
 public:
  void support(const Diagnosis& diagnosis, int weight, std::string_view evidence);
  // The finding is also listed under its cause.
  void support(const Finding& finding, int weight, std::string_view evidence);
  // Adds to the message of a kind that has support.
  void add_detail(FindingKind kind, std::string_view detail);
  // Moves a kind to the end, unless something decides for it.
  void doubt(FindingKind kind);
  // The same, if this diagnosis gives its kind's message.
  void doubt(const Diagnosis& diagnosis);

  bool empty() const { return entries_.empty(); }
  bool has(FindingKind kind) const;
  // The kinds that have decisive evidence.
  std::vector<FindingKind> decided() const;

  // Likeliest first; of two decided kinds, the one that was supported first.
  std::vector<RankedCause> causes() &&;

 private:
  RankedCause& entry(FindingKind kind);

  std::vector<RankedCause> entries_;
};

}  // namespace gpuprobe
