#include "core/device/card_words.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuprobe::card_words {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestName = 200;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

// Words that tell no two cards apart: makers, marketing, and the options of a MIG profile.
bool is_filler(std::string_view word) {
  return is_one_of(
      word, {"",         "nvidia",   "geforce",    "gpu",     "generation", "with",   "design",
             "edition",  "graphics", "card",       "desktop", "lovelace",   "tensor", "core",
             "founders", "fe",       "oc",         "lhr",     "vram",       "asus",   "msi",
             "gigabyte", "evga",     "zotac",      "pny",     "palit",      "devkit", "developer",
             "kit",      "nvgpu",    "gddr5",      "gddr6",   "gddr6x",     "gddr7",  "me",
             "gfx",      "all",      "corporation"});
}

bool is_number_then(std::string_view word, std::string_view suffix) {
  return word.ends_with(suffix) && is_number(word.substr(0, word.size() - suffix.size()));
}

// Joins the word to the one before it where the two make one: "12 GB", "Max-Q", "PCI-E".
bool join_to_last(std::string_view word, Words& words) {
  if (words.empty()) return false;
  std::string& last = words.back();
  if (is_one_of(word, {"gb", "gib"}) && is_number(last) && last.size() <= 3) {
    last += "gb";
  } else if ((last == "max" && word == "q") || (last == "pci" && word == "e")) {
    last += word;
  } else {
    return false;
  }
  return true;
}

void add_word(std::string_view word, Words& words) {
  if (is_filler(word) || join_to_last(word, words)) return;
  for (const std::string_view prefix : {"rtx", "gtx", "gt", "mx", "pro"}) {
    if (word == prefix) break;
    if (!word.starts_with(prefix) || !has_digit(word)) continue;
    words.emplace_back(prefix);
    return add_word(word.substr(prefix.size()), words);
  }
  for (const std::string_view suffix : {"super", "ti", "laptop", "mobile", "maxq", "ada"}) {
    if (!word.ends_with(suffix) || !has_digit(word)) continue;
    add_word(word.substr(0, word.size() - suffix.size()), words);
    return add_word(suffix, words);
  }
  if (word.size() == 5 && (is_number_then(word, "d") || is_number_then(word, "s"))) {
    words.emplace_back(word.substr(0, 4));
    words.emplace_back(word.back() == 'd' ? "d" : "super");
  } else if (is_number_then(word, "g") || is_number_then(word, "gib")) {
    words.push_back(cat(word.substr(0, word.find('g')), "gb"));
  } else {
    words.emplace_back(is_one_of(word, {"mobile", "notebook"}) ? "laptop" : word);
  }
}

}  // namespace

Words words_in(std::string_view name) {
  std::string text = lower(name.substr(0, kLongestName));
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool in_mig_profile = c == '.' && i >= 2 && text[i - 1] == 'g' &&
                                has_digit(text.substr(i - 2, 1)) &&
                                has_digit(text.substr(i + 1, 1));
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && !in_mig_profile) text[i] = ' ';
  }
  Words words;
  for (const std::string_view word : split(text, ' ')) add_word(word, words);
  if (!has(words, "ada")) return words;
  // People call the RTX 6000 Ada an "A6000 Ada", after the card that it replaced.
  for (std::string& word : words) {
    if (word.size() == 5 && word[0] == 'a' && is_number(word.substr(1))) word.erase(0, 1);
  }
  return words;
}

bool has(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool has_digit(std::string_view word) { return word.find_first_of(kDigits) != word.npos; }

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of(kDigits) == word.npos;
}

bool is_size(std::string_view word) { return is_number_then(word, "gb"); }

bool is_mig_profile(std::string_view word) {
  return word.size() > 3 && word.substr(1, 2) == "g." && is_size(word.substr(3));
}

bool is_virtual_size(std::string_view word) {
  const std::size_t digits = word.find_first_not_of(kDigits);
  return digits > 0 && digits <= 3 && is_one_of(word.substr(digits), {"a", "b", "c", "q", "cme"});
}

bool is_series(std::string_view word) {
  return is_one_of(word, {"rtx", "gtx", "gt", "tesla", "quadro"});
}

bool is_family(std::string_view word) {
  return is_one_of(word, {"kepler", "maxwell", "pascal", "volta", "turing", "ampere", "ada",
                          "hopper", "blackwell"});
}

bool is_qualifier(std::string_view word) {
  return is_one_of(word, {"ti", "super", "laptop", "maxq", "embedded", "sff", "nvl", "nvl16", "3e",
                          "d", "a", "v2", "orin", "mig"});
}

std::string_view model_number(const Words& words) {
  for (const std::string& word : words) {
    if (has_digit(word) && !is_size(word) && !is_mig_profile(word)) return word;
  }
  return "";
}

}  // namespace gpuprobe::card_words
