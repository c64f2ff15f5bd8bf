#include "core/device/catalog.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/device/models.hpp"

namespace gpuprobe {
namespace {

using Words = std::vector<std::string>;
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestName = 200;

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of(kDigits) == std::string_view::npos;
}
bool is_size(std::string_view word) {
  return word.ends_with("gb") && is_number(word.substr(0, word.size() - 2));
}
bool has(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

void add_word(std::string_view word, Words& words) {
  for (const std::string_view noise : {"", "nvidia", "geforce", "gpu", "generation"}) {
    if (word == noise) return;
  }
  for (const std::string_view series : {"rtx", "gtx", "gt", "mx"}) {
    if (word == series) break;
    if (!word.starts_with(series)) continue;
    words.emplace_back(series);
    return add_word(word.substr(series.size()), words);
  }
  for (const std::string_view suffix : {"super", "ti"}) {
    if (!word.ends_with(suffix) || word == suffix) continue;
    add_word(word.substr(0, word.size() - suffix.size()), words);
    return add_word(suffix, words);
  }
  if ((word == "gb" || word == "gib") && !words.empty() && is_number(words.back())) {
    words.back() += "gb";
  } else {
    words.emplace_back(word == "mobile" || word == "notebook" ? "laptop" : word);
  }
}

// "RTX3060Ti 8 GB" gives rtx, 3060, ti and 8gb.
Words words_in(std::string_view name) {
  std::string text = lower(name.substr(0, kLongestName));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); },
      ' ');
  Words words;
  for (const std::string_view word : split(text, ' ')) add_word(word, words);
  return words;
}

std::string_view other_name(const Profile& model) {
  if (!model.reference || !model.reference->starts_with(kSoldAs)) return "";
  const std::string_view rest = std::string_view(*model.reference).substr(kSoldAs.size());
  return rest.substr(0, rest.find(';'));
}

struct Candidate {
  const Profile* model;
  Words words;
};

bool answers_to(const Candidate& candidate, const std::string& word) {
  const Words& words = candidate.words;
  if (has(words, word)) return true;
  if (word == "sxm" || word == "hbm") {
    return std::any_of(words.begin(), words.end(), [&](auto& w) { return w.starts_with(word); });
  }
  if (!is_size(word) || std::any_of(words.begin(), words.end(), is_size)) return false;
  const Result<Bytes> advertised = parse_size(word);
  const Bytes memory = candidate.model->global_memory.value_or(0);
  return advertised && memory <= *advertised && memory >= *advertised / 100 * 78;
}

// These words make another model, so "3060" does not mean a 3060 Ti while there is a plain one.
int untyped_qualifiers(const Candidate& candidate, const Words& typed) {
  int count = 0;
  for (const std::string_view word : {"ti", "super", "laptop", "orin", "192"}) {
    count += has(candidate.words, word) && !has(typed, word) ? 1 : 0;
  }
  return count;
}

std::string_view model_number(const Candidate& candidate) {
  for (const std::string& word : candidate.words) {
    if (word.find_first_of(kDigits) != std::string::npos && !is_size(word)) return word;
  }
  return "";
}

std::string names_of(std::span<const Candidate> candidates) {
  constexpr std::size_t kMostShown = 8;
  Words names;
  for (const Candidate& candidate : candidates.first(std::min(candidates.size(), kMostShown))) {
    const std::string_view other = other_name(*candidate.model);
    names.emplace_back(other.empty() ? candidate.model->name : other);
  }
  const std::size_t rest = candidates.size() - names.size();
  return cat(join(names, ", "), rest > 0 ? cat(" and ", rest, " more") : "");
}

Error unknown_model(std::string_view typed, std::span<const Profile> models) {
  Words keys;
  for (const Profile& model : models) keys.push_back(model_key(model.name));
  const std::vector<std::string_view> names(keys.begin(), keys.end());
  return not_found("unknown GPU ", quoted(typed), did_you_mean(model_key(typed), names));
}

std::vector<Candidate> candidates_for(const Words& typed, std::span<const Profile> models) {
  std::vector<Candidate> exact;
  std::vector<Candidate> partial;
  for (const Profile& model : models) {
    const Words own = words_in(model.name);
    const Words other = words_in(other_name(model));
    Candidate candidate{&model, own};
    candidate.words.insert(candidate.words.end(), other.begin(), other.end());
    const auto answered = [&](const std::string& word) { return answers_to(candidate, word); };
    if (!std::all_of(typed.begin(), typed.end(), answered)) continue;
    (typed == own || typed == other ? exact : partial).push_back(std::move(candidate));
  }
  if (!exact.empty()) return exact;
  int fewest = std::numeric_limits<int>::max();
  for (const Candidate& c : partial) fewest = std::min(fewest, untyped_qualifiers(c, typed));
  std::erase_if(partial, [&](const Candidate& c) { return untyped_qualifiers(c, typed) > fewest; });
  return partial;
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
                             "RTX 3050 Laptop", "RTX 3060 12GB", "RTX 3090", "RTX 4060 Laptop",
                             "RTX 4090", "H100 80GB HBM3", "B200", "RTX 5060", "RTX 5090"}) {
      rows.push_back(*find_model(name));
    }
    return rows;
  }();
  return cards;
}

Result<Profile> find_model(std::string_view typed, std::span<const Profile> models) {
  const Words words = words_in(typed);
  if (words.empty()) return unknown_model(typed, {});
  const std::vector<Candidate> candidates = candidates_for(words, models);
  if (candidates.empty()) return unknown_model(typed, models);

  const Profile* smallest = candidates[0].model;
  for (const Candidate& candidate : candidates) {
    const Profile& model = *candidate.model;
    if (model.compute_capability != smallest->compute_capability ||
        model_number(candidate) != model_number(candidates[0])) {
      return invalid(quoted(typed), " could be ", names_of(candidates));
    }
    if (std::tie(model.global_memory, model.multiprocessors) <
        std::tie(smallest->global_memory, smallest->multiprocessors)) {
      smallest = &model;
    }
  }
  Profile found = *smallest;
  if (candidates.size() > 1) {
    found.notes.push_back(
        cat(quoted(typed), " was taken as the smallest of ", names_of(candidates)));
  }
  return found;
}

}  // namespace gpuprobe
