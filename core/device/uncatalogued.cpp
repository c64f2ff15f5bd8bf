#include "core/device/uncatalogued.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/card_words.hpp"
#include "core/device/catalog.hpp"
#include "core/device/ranges.hpp"

namespace gpuprobe {
namespace {

// A series in which every card has one compute capability. A # stands for any digit.
struct Series {
  std::string_view word;
  std::string_view other_word;
  ComputeCapability capability;
};
constexpr Series kSeries[] = {
    {"rtx", "blackwell", {12, 0}}, {"rtx", "ada", {8, 9}},     {"rtx", "50#0", {12, 0}},
    {"rtx", "40#0", {8, 9}},       {"rtx", "a##00", {8, 6}},   {"rtx", "a#00", {8, 6}},
    {"rtx", "30#0", {8, 6}},       {"gtx", "16#0", {7, 5}},    {"gtx", "10#0", {6, 1}},
    {"quadro", "t##00", {7, 5}},   {"quadro", "p##00", {6, 1}}};

bool has_form(const card_words::Words& words, std::string_view form) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    // The RTX 4000 and 5000 are workstation cards of several architectures.
    if (card_words::is_number(word) && word.ends_with("000")) return false;
    return std::ranges::equal(
        word, form, [](char c, char f) { return f == '#' ? c >= '0' && c <= '9' : c == f; });
  });
}

// The chip's architecture, for a name such as "A100X" or "GRID T4-16Q".
std::optional<ComputeCapability> capability_of_chip(std::string_view chip) {
  if (chip.empty() || card_words::is_number(chip)) return std::nullopt;
  // Virtual GPUs add these letters to the chip's name.
  for (const std::string_view name : {chip, chip.substr(0, chip.find_last_not_of("dlx") + 1)}) {
    if (const auto cards = find_variants(name)) return cards->front().compute_capability;
  }
  return std::nullopt;
}

std::optional<ComputeCapability> capability_shown_by(const card_words::Words& words) {
  for (const Series& series : kSeries) {
    if (card_words::has(words, series.word) && has_form(words, series.other_word)) {
      return series.capability;
    }
  }
  return capability_of_chip(card_words::model_number(words));
}

// The 24 of "A10-24Q" or "1g.24gb", as the range of totals that such a share reports.
std::optional<Range> memory_of_share(const card_words::Words& words) {
  const std::string_view last = words.back();
  std::string_view digits = last.substr(0, last.find_first_not_of("0123456789"));
  if (card_words::is_mig_profile(last)) {
    digits = last.substr(3, last.size() - 5);
  } else if (!card_words::is_virtual_size(last)) {
    return std::nullopt;
  }
  const Result<Count> size = parse_count(digits);
  if (!size || *size < 1 || *size > 1024) return std::nullopt;
  return Range{*size * kGiB / 4 * 3, *size * kGiB};
}

// "1c.3g.20gb" is one of the three slices of a "3g.20gb", and shares all of its memory.
std::optional<Profile> compute_instance(card_words::Words words) {
  constexpr Count kSmallestSlice = 14;
  const auto slices = std::ranges::find_if(
      words, [](auto& word) { return word.size() == 2 && word[1] == 'c' && word[0] <= '7'; });
  if (slices == words.end() || !card_words::is_mig_profile(words.back())) return std::nullopt;
  const Count count = std::max(1, (*slices)[0] - '0');
  words.erase(slices);
  const Result<std::vector<Profile>> variants = find_variants(join(words, " "));
  if (!variants) return std::nullopt;
  Profile instance = any_of_variants(*variants);
  const Range whole = multiprocessors_of(instance).value();
  const Count slices_in_all = std::max(1, words.back()[0] - '0');
  instance.multiprocessors = std::min(kSmallestSlice, whole.low / slices_in_all) * count;
  instance.multiprocessor_range =
      Range{*instance.multiprocessors, std::max(whole.high, *instance.multiprocessors)};
  instance.reported_name.reset();
  return instance;
}

}  // namespace

bool has_unknown_word(std::string_view name) {
  // "3060,4090" names two cards.
  if (name.find_first_of(",;") != name.npos) return true;
  return std::ranges::any_of(card_words::words_in(name), [](const std::string& word) {
    return !card_words::has_digit(word) && !card_words::is_family(word) && !could_name_a_card(word);
  });
}

std::optional<Profile> uncatalogued_card(std::string_view name) {
  const card_words::Words words = card_words::words_in(name);
  if (std::optional<Profile> instance = compute_instance(words)) {
    instance->name = trim(name);
    return instance;
  }
  const std::optional<ComputeCapability> capability = capability_shown_by(words);
  if (!capability) return std::nullopt;
  Profile card{.name = std::string(trim(name)),
               .compute_capability = capability,
               .source = Source::kCatalog,
               .memory_range = memory_of_share(words)};
  if (card.memory_range) card.global_memory = card.memory_range->low;
  card.notes.push_back(cat(quoted(card.name),
                           " is not in the catalog; its name shows compute capability ",
                           to_text(*capability)));
  fill_from_architecture(card);
  return card;
}

}  // namespace gpuprobe
