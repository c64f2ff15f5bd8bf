#include "core/explain/phrase_finder.hpp"

#include <algorithm>

#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

// Letters are 1 to 26 and digits 27 to 36. Everything else is 0, and leaves the state as it is.
constexpr auto kSymbolOf = [] {
  std::array<std::uint8_t, 256> symbols{};
  for (int i = 0; i < 26; ++i) symbols['a' + i] = symbols['A' + i] = 1 + i;
  for (int i = 0; i < 10; ++i) symbols['0' + i] = 27 + i;
  return symbols;
}();

std::uint8_t symbol(char c) { return kSymbolOf[static_cast<unsigned char>(c)]; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

// A capital after a small letter starts a word too.
bool ends_word(std::string_view text, std::size_t end) {
  if (end == text.size()) return true;
  return !is_lower(text[end]) && !(is_upper(text[end]) && is_upper(text[end - 1]));
}

// Where a phrase's first and latest hits end.
class Ends {
 public:
  void add(std::size_t end) {
    ends_[count_ < kKept ? count_ : kKept + count_ % kKept] = end;
    ++count_;
  }
  std::span<const std::size_t> kept() const { return {ends_.data(), std::min(count_, 2 * kKept)}; }

 private:
  static constexpr std::size_t kKept = 4;
  std::array<std::size_t, 2 * kKept> ends_{};
  std::size_t count_ = 0;
};

}  // namespace

std::string squash(std::string_view text) {
  std::string squashed = lower(text);
  std::erase_if(squashed, [](char c) { return symbol(c) == 0; });
  return squashed;
}

bool mentions(std::string_view text, std::string_view phrases) {
  const auto plain = [](std::string_view words) {
    std::string lowered = lower(words);
    std::ranges::replace(lowered, '_', ' ');
    return lowered;
  };
  const std::string lowered = plain(text);
  return std::ranges::any_of(split(phrases, '|'), [&](std::string_view phrase) {
    return !phrase.empty() && lowered.find(plain(phrase)) != std::string::npos;
  });
}

PhraseFinder::PhraseFinder(std::span<const std::string_view> entries) : next_(1), ending_(1) {
  std::size_t letters = 0;
  for (const std::string_view entry : entries) letters += entry.size();
  next_.reserve(letters);
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (const std::string_view phrase : split(entries[entry], '|')) add(entry, squash(phrase));
  }
  link();
}

void PhraseFinder::add(std::size_t entry, std::string_view phrase) {
  if (phrase.empty()) return;
  State state = 0;
  for (const char letter : phrase) {
    if (next_[state][symbol(letter)] == 0) {
      next_[state][symbol(letter)] = static_cast<State>(next_.size());
      next_.emplace_back();
      ending_.push_back(0);
    }
    state = next_[state][symbol(letter)];
  }
  phrases_.push_back({entry, phrase.size(), ending_[state]});
  ending_[state] = static_cast<State>(phrases_.size());
}

// Gives every state the moves and the phrases of its longest proper suffix.
void PhraseFinder::link() {
  std::vector<State> suffix(next_.size());
  std::vector<State> queue{0};
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const State state = queue[i];
    State* last = &ending_[state];
    while (*last != 0) last = &phrases_[*last - 1].also;
    *last = ending_[suffix[state]];
    next_[state][0] = state;
    for (std::size_t letter = 1; letter < kSymbols; ++letter) {
      const State fallback = state == 0 ? 0 : next_[suffix[state]][letter];
      State& child = next_[state][letter];
      if (child == 0) {
        child = fallback;
      } else {
        suffix[child] = fallback;
        queue.push_back(child);
      }
    }
  }
}

std::vector<PhraseFinder::Hit> PhraseFinder::find(std::string_view text) const {
  // Words this far apart are no phrase.
  constexpr std::size_t kLongestHit = 512;
  std::vector<Ends> ends(phrases_.size());
  State state = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\x1b' || text[i] == '^') [[unlikely]] {
      i += std::max<std::size_t>(escape_length(text.substr(i)), 1) - 1;
      continue;
    }
    state = next_[state][symbol(text[i])];
    if (ending_[state] == 0 || symbol(text[i]) == 0 || !ends_word(text, i + 1)) continue;
    for (State p = ending_[state]; p != 0; p = phrases_[p - 1].also) ends[p - 1].add(i + 1);
  }
  std::vector<Hit> hits;
  for (std::size_t p = 0; p < phrases_.size(); ++p) {
    for (const std::size_t end : ends[p].kept()) {
      std::size_t begin = end;
      std::size_t missing = phrases_[p].length;
      while (missing > 0 && end - begin < kLongestHit) missing -= symbol(text[--begin]) != 0;
      if (missing == 0) hits.push_back({phrases_[p].entry, text.substr(begin, end - begin)});
    }
  }
  std::ranges::stable_sort(hits, {}, [](const Hit& hit) { return hit.text.data(); });
  return hits;
}

}  // namespace gpuprobe
