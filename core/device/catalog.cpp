#include "core/device/catalog.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/card_words.hpp"
#include "core/device/facts.hpp"
#include "core/device/models.hpp"
#include "core/device/ranges.hpp"

namespace gpuprobe {
namespace {

using card_words::has;
using card_words::has_digit;
using card_words::is_mig_profile;
using card_words::is_number;
using card_words::is_qualifier;
using card_words::is_series;
using card_words::is_size;
using card_words::model_number;
using card_words::Words;
using card_words::words_in;

// A card that a name may mean: a row of the catalog, or else one of the caller's GPUs.
struct Card {
  const Model* model = nullptr;
  const Profile* gpu = nullptr;
  // Of all its names.
  Words words;
  // The sizes that people may call it by.
  Range sizes;

  const std::string& name() const { return model ? model->name : gpu->name; }
  std::optional<ComputeCapability> capability() const {
    return model ? model->capability : gpu->compute_capability;
  }
  bool rare() const { return model && model->rare; }
};
using Candidates = std::vector<std::reference_wrapper<const Card>>;

// The catalog's cards by the words of their names, since a listing can ask about many names.
struct WordIndex {
  WordIndex() {
    cards.reserve(models().size());
    for (const Model& model : models()) {
      const std::string_view other =
          model.reported_name == model.name ? std::string_view() : model.reported_name;
      cards.push_back({.model = &model,
                       .words = words_in(cat(other, ' ', model.name, ' ', model.also_called)),
                       .sizes = {model.memory.low, model.advertised_memory}});
      all.emplace_back(cards.back());
      for (const std::string& word : cards.back().words) {
        Candidates& with_it = with_word[word];
        if (with_it.empty() || &with_it.back().get() != &cards.back())
          with_it.emplace_back(cards.back());
      }
    }
  }

  std::vector<Card> cards;
  Candidates all;
  std::unordered_map<std::string_view, Candidates> with_word;
};

const WordIndex& word_index() {
  static const WordIndex index;
  return index;
}

// Whether a card can answer to the word without having it in a name.
bool is_loose(std::string_view word) { return word == "sxm" || word == "hbm" || is_size(word); }

bool answers_to(const Card& candidate, const std::string& word) {
  if (has(candidate.words, word)) return true;
  if (!is_loose(word)) return false;
  if (!is_size(word)) {
    return std::ranges::any_of(candidate.words, [&](auto& own) { return own.starts_with(word); });
  }
  const Result<Bytes> size = parse_size(word);
  return size && *size >= candidate.sizes.low && *size <= candidate.sizes.high;
}

bool answers_to_all(const Card& candidate, const Words& typed) {
  return std::ranges::all_of(typed, [&](auto& word) { return answers_to(candidate, word); });
}

Candidates answering_to(const Words& typed, const Candidates& cards) {
  Candidates found;
  for (const Card& card : cards) {
    if (answers_to_all(card, typed)) found.emplace_back(card);
  }
  return found;
}

Candidates in_catalog(const Words& typed) {
  const WordIndex& index = word_index();
  const Candidates* fewest = &index.all;
  for (const std::string& word : typed) {
    if (is_loose(word)) continue;
    const auto found = index.with_word.find(word);
    if (found == index.with_word.end()) return {};
    if (found->second.size() < fewest->size()) fewest = &found->second;
  }
  return answering_to(typed, *fewest);
}

// Keeps the candidates that pass, unless none does.
void prefer(Candidates& candidates, auto passes) {
  if (std::ranges::any_of(candidates, passes)) std::erase_if(candidates, std::not_fn(passes));
}

// "3060" does not mean a 3060 Ti while there is a plain one.
Count untyped_qualifiers(const Card& candidate, const Words& typed) {
  Words extra;
  for (const std::string& word : candidate.words) {
    if (is_qualifier(word) && !has(typed, word) && !has(extra, word)) extra.push_back(word);
  }
  return std::ssize(extra);
}

bool are_one_model(const Candidates& candidates, const Words& typed) {
  // "1g.5gb" alone is the same instance on every card of one architecture.
  const bool by_profile = std::ranges::any_of(typed, is_mig_profile);
  return std::ranges::all_of(candidates, [&](const Card& other) {
    const Model* first = candidates[0].get().model;
    const bool named_alike = first && first->reported_name == other.model->reported_name;
    return other.capability() == candidates[0].get().capability() &&
           (by_profile || named_alike ||
            model_number(other.words) == model_number(candidates[0].get().words));
  });
}

std::string names_of(const Candidates& candidates) {
  constexpr std::size_t kMostShown = 8;
  Words names;
  for (const Card& candidate : candidates) {
    if (names.size() < kMostShown) names.push_back(candidate.name());
  }
  const std::size_t rest = candidates.size() - names.size();
  return cat(join(names, ", "), rest > 0 ? cat(" and ", rest, " more") : "");
}

// Narrows the cards that have every typed word to the variants of one model.
Result<Candidates> one_model(Candidates candidates, std::string_view name, const Words& typed) {
  const std::string whole = lower(trim(name));
  prefer(candidates, [&](const Card& c) { return lower(c.name()) == whole; });
  prefer(candidates, [](const Card& c) { return !c.rare(); });
  prefer(candidates,
         [&](const Card& c) { return c.model && lower(c.model->reported_name) == whole; });
  const auto is_plain = [&](const Card& c) { return words_in(c.name()) == typed; };
  // No card is a plain "H100", so that name covers the NVL as it does the PCIe.
  Words allowed = typed;
  if (std::ranges::none_of(candidates, is_plain)) allowed.emplace_back("nvl");
  Count fewest = kUnbounded;
  for (const Card& c : candidates) fewest = std::min(fewest, untyped_qualifiers(c, allowed));
  prefer(candidates, [&](const Card& c) { return untyped_qualifiers(c, allowed) == fewest; });
  if (are_one_model(candidates, typed)) return candidates;
  prefer(candidates, is_plain);
  if (are_one_model(candidates, typed)) return candidates;
  return invalid(quoted(name), " could be ", names_of(candidates));
}

// A guess differs from the typed number in its last character at most. One that differed more would
// name another class of card, as the H200 is for "H20".
Error unknown_card(std::string_view name, const Words& typed) {
  const std::string_view number = model_number(typed);
  const std::string_view stem = number.substr(0, number.size() - (number.size() > 2 ? 1 : 0));
  Words keys;
  for (const Card& card : word_index().cards) {
    const std::string_view own = model_number(card.words);
    if (own.size() != number.size() || !own.starts_with(stem) || has(card.words, "mig")) continue;
    Words words = words_in(card.name());
    std::erase_if(words, is_size);
    const bool has_series = !typed.empty() && is_series(typed[0]);
    keys.push_back(join(std::span(words).subspan(!has_series && is_series(words[0]) ? 1 : 0), " "));
  }
  const std::vector<std::string_view> names(keys.begin(), keys.end());
  return not_found("unknown GPU ", quoted(name), did_you_mean(join(typed, " "), names));
}

Result<Candidates> resolve(std::string_view name, Words typed) {
  Candidates candidates = typed.empty() ? Candidates{} : in_catalog(typed);
  // People write "Tesla A100", "GTX 3060" and "4090 Ada". A round number needs all its words.
  const std::string_view number = model_number(typed);
  if (candidates.empty() && !number.empty() && !(is_number(number) && number.ends_with("00"))) {
    Words bare = typed;
    std::erase_if(bare, [](auto& word) { return is_series(word) || card_words::is_family(word); });
    candidates = in_catalog(bare);
  }
  if (candidates.empty()) return unknown_card(name, typed);
  return one_model(std::move(candidates), name, typed);
}

std::vector<Profile> profiles_of(const Candidates& candidates) {
  std::vector<Profile> profiles;
  for (const Card& c : candidates) profiles.push_back(c.model ? profile_of(*c.model) : *c.gpu);
  return profiles;
}

Profile as_one_card(const Candidates& candidates, std::string_view name) {
  Profile card = any_of_variants(profiles_of(candidates));
  if (candidates.size() == 1) return card;
  // "A100" would be a poor name for "a100 80gb", since "a100 40gb" would have it too.
  const Words own = words_in(card.name);
  if (!std::ranges::all_of(words_in(name), [&](auto& w) { return has(own, w) || is_series(w); })) {
    card.name = reported_name(card);
  }
  if (card.reported_name == card.name) card.reported_name.reset();
  card.notes.push_back(
      cat(quoted(name), " could be ", names_of(candidates),
          "; a verdict that differs between them is unknown, and any value that is "
          "chosen suits the smallest"));
  return card;
}

// Whether a card's name can begin to be read at this word of a sentence. A short word or a bare
// number could be anything, such as a cache or a driver, unless the word before it says otherwise.
bool anchors_a_name(const Words& words, std::size_t at) {
  const std::string& word = words[at];
  if (has({"titan", "orin", "xavier", "spark", "jetson", "tegra"}, word)) return true;
  if (!has_digit(word) || is_size(word)) return false;
  const std::string before = at > 0 ? words[at - 1] : "";
  if (is_series(before) || before == "mx" || before == "pro") return true;
  const bool first = at == 0 || (at <= 2 && before.ends_with('x'));
  return is_number(word) ? first && word.size() == 4 : first || word.size() >= 4;
}

// The longest run of words around `at` that some card has. Empty if the text goes on to name a
// model that the catalog lacks, such as a new "Super" or a virtual GPU.
Words name_around(const Words& words, std::size_t at) {
  Words name{words[at]};
  Candidates candidates = in_catalog(name);
  const auto extend = [&](const std::string& word) {
    const auto answers = [&](const Card& c) { return answers_to(c, word); };
    if (!std::ranges::any_of(candidates, answers)) return false;
    prefer(candidates, answers);
    name.push_back(word);
    return true;
  };
  if (candidates.empty()) return {};
  for (std::size_t i = at; i > 0 && words[i - 1].size() > 1 && !is_size(words[i - 1]); --i) {
    if (!extend(words[i - 1])) break;
  }
  for (std::size_t i = at + 1; i < words.size(); ++i) {
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    const bool hosts_memory = is_size(words[i]) && has({"ram", "system", "ddr4", "ddr5"}, next);
    if (hosts_memory || (words[i] == "a" && next != "laptop")) break;
    if (extend(words[i])) continue;
    const bool is_another_card = is_qualifier(words[i]) || is_mig_profile(words[i]) ||
                                 card_words::is_virtual_size(words[i]) ||
                                 card_words::is_virtual_size(next);
    return is_another_card ? Words{} : name;
  }
  return name;
}

}  // namespace

std::span<const Profile> catalog() {
  static const std::vector<Profile> profiles = [] {
    std::vector<Profile> rows;
    rows.reserve(models().size());
    for (const Model& model : models()) rows.push_back(profile_of(model));
    return rows;
  }();
  return profiles;
}

std::span<const Profile> common_cards() {
  static const std::vector<Profile> cards = [] {
    std::vector<Profile> rows;
    for (const char* name : {"GTX 1650", "RTX 2060 6GB", "Tesla T4", "A100-SXM4-40GB",
                             "RTX 3050 Ti Laptop", "RTX 3060 12GB", "RTX 3090", "RTX 4060 Laptop",
                             "RTX 4090", "H100 80GB HBM3", "B200", "RTX 5060", "RTX 5090"}) {
      rows.push_back(*find_model(name));
    }
    return rows;
  }();
  return cards;
}

Result<std::vector<Profile>> find_variants(std::string_view typed) {
  return profiles_of(GPUPROBE_TRY(resolve(typed, words_in(typed))));
}

Result<Profile> find_model(std::string_view typed) {
  return as_one_card(GPUPROBE_TRY(resolve(typed, words_in(typed))), typed);
}

Result<Profile> find_model(std::string_view typed, std::span<const Profile> gpus) {
  const Words words = words_in(typed);
  std::vector<Card> cards;
  for (const Profile& gpu : gpus) {
    const Bytes memory = gpu.global_memory.value_or(0);
    cards.push_back({.gpu = &gpu,
                     .words = words_in(gpu.name),
                     .sizes = {memory, saturating_add(memory, memory / 4)}});
  }
  Candidates candidates =
      words.empty() ? Candidates{} : answering_to(words, {cards.begin(), cards.end()});
  if (candidates.empty()) return not_found("unknown GPU ", quoted(typed));
  return as_one_card(GPUPROBE_TRY(one_model(std::move(candidates), typed, words)), typed);
}

bool could_name_a_card(std::string_view typed) {
  const Words words = words_in(typed);
  return !std::ranges::all_of(words, is_loose) && !in_catalog(words).empty();
}

std::vector<Profile> variants_named_in(std::string_view text) {
  const Words words = words_in(text);
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!anchors_a_name(words, at)) continue;
    const Words name = name_around(words, at);
    if (name.empty()) continue;
    const Result<Candidates> found = one_model(in_catalog(name), text, words);
    return found ? profiles_of(*found) : std::vector<Profile>{};
  }
  return {};
}

std::vector<Profile> cards_reported_as(std::string_view name) {
  std::string key = model_key(name);
  const bool cut = key.ends_with("...");
  if (cut) key.resize(key.size() - 3);
  // The part that is left of "NVIDIA GeForce ..." could be any card.
  if (trim(key).empty()) return {};
  static const Words keys = [] {
    Words all;
    for (const Model& model : models()) all.push_back(model_key(model.reported_name));
    return all;
  }();
  std::vector<Profile> cards;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::string& own = keys[row];
    // A tool that cuts names lists whole cards, and not their MIG instances.
    if (cut ? own.starts_with(key) && own.find(" mig ") == own.npos : own == key) {
      cards.push_back(profile_of(models()[row]));
    }
  }
  return cards;
}

std::vector<Profile> search_catalog(std::string_view typed) {
  const Words words = words_in(typed);
  Candidates found = in_catalog(words);
  if (!words.empty() && (found.empty() || !typed.ends_with(' '))) {
    const std::string& last = words.back();
    found = in_catalog({words.begin(), words.end() - 1});
    std::erase_if(found, [&](const Card& c) {
      return !answers_to(c, last) &&
             std::ranges::none_of(c.words, [&](auto& word) { return word.starts_with(last); });
    });
  }
  std::ranges::stable_sort(found, {}, [&](const Card& c) {
    return std::tuple(!answers_to_all(c, words), c.rare(), untyped_qualifiers(c, words));
  });
  return profiles_of(found);
}

}  // namespace gpuprobe
