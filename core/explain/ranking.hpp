#pragma once

#include <gpuprobe/types/explain.hpp>

#include "core/explain/theories.hpp"

namespace gpuprobe {

// Weights of evidence. An error's own causes start at kLikeliest and fall from there.
constexpr int kDecisive = 1000;
constexpr int kStrong = 100;
constexpr int kLikeliest = 50;
constexpr int kSlight = 25;

// Adds up the evidence for each kind of cause.
class CauseRanking {
 public:
  // The best-supported theory of a kind speaks for it.
  void support(const Theory& theory, int weight, std::string_view evidence);
  // As support, by a finding of the rules, which speaks with the launch's own numbers.
  void support(const Finding& finding, int weight, std::string_view evidence);
  // Adds to the message of a kind that has support.
  void add_detail(std::string_view kind, std::string_view detail);
  // Moves a kind to the end, unless something decides for it.
  void doubt(std::string_view kind);

  bool has(std::string_view kind) const;
  // The kinds that have decisive evidence.
  std::vector<std::string> decided() const;

  // Likeliest first; of two decided kinds, the one that was supported first.
  std::vector<Cause> causes() &&;

 private:
  struct Entry {
    Cause cause;
    int total = 0;
    int best = 0;
  };

  Entry& entry(std::string_view kind);

  std::vector<Entry> entries_;
};

// "shared-memory" for "shared-memory/too-large".
std::string_view kind_of(const Finding& finding);

}  // namespace gpuprobe
