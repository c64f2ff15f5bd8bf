#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprobe {

// The letters and digits of `text`, in lower case.
std::string squash(std::string_view text);

// Whether `text` holds one of the phrases, which "|" separates, in any case and with "_" for " ".
bool mentions(std::string_view text, std::string_view phrases);

// Finds many phrases in one pass (Aho-Corasick). Only letters and digits count, so that one phrase
// covers CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidValue and a message wrapped across lines.
// Reading it is thread-safe.
class PhraseFinder {
 public:
  struct Hit {
    // An index into the constructor's list.
    std::size_t entry;
    // A part of the searched text.
    std::string_view text;
  };

  // Each entry lists phrases, separated by "|".
  explicit PhraseFinder(std::span<const std::string_view> entries);

  // The first and last few hits of each phrase, in the order of the text.
  std::vector<Hit> find(std::string_view text) const;

 private:
  using State = std::uint16_t;
  static constexpr std::size_t kSymbols = 37;

  struct Phrase {
    std::size_t entry;
    std::size_t length;
    // The next phrase that ends at the same place, counted from 1.
    State also = 0;
  };

  void add(std::size_t entry, std::string_view phrase);
  void link();

  std::vector<std::array<State, kSymbols>> next_;
  // For each state, the longest phrase that ends there, counted from 1.
  std::vector<State> ending_;
  std::vector<Phrase> phrases_;
};

}  // namespace gpuprobe
