#include "core/explain/named_gpu.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/ranges.hpp"
#include "core/device/uncatalogued.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"

namespace gpuprobe {
namespace {

// The first few words of `text`, up to any punctuation that ends a name.
std::string leading_words(std::string_view text) {
  constexpr std::size_t kMostWords = 8;
  std::vector<std::string> words;
  for (const std::string_view word :
       split(text.substr(0, text.find_first_of(",;:()\"'|\r\n")), ' ')) {
    if (!word.empty() && words.size() < kMostWords) words.emplace_back(word);
  }
  return join(words, " ");
}

std::optional<Profile> model_at(const Place& place) {
  const char* end = place.after.data() + place.after.size();
  std::string_view text(place.phrase.data(), end);
  if (mentions(place.phrase, "name|model")) {
    text =
        place.after.substr(std::min(place.after.find_first_not_of(" :='\""), place.after.size()));
  }
  const std::string name = leading_words(text);
  const std::vector<Profile> variants = variants_named_in(name);
  if (!variants.empty()) return any_of_variants(variants);
  const std::optional<Profile> card = uncatalogued_card(name);
  if (!card || card->global_memory) return card;
  // The name may have run on into the sentence.
  return profile_of(*find_architecture(card->compute_capability));
}

std::optional<ComputeCapability> capability_at(const Place& place) {
  if (lower(place.phrase) == "major") {
    const std::vector<LogNumber> numbers = numbers_in(place.after.substr(0, 24));
    if (numbers.size() < 2 || squash(numbers[1].before) != "minor") return std::nullopt;
    return parse_compute_capability(cat(numbers[0].value, '.', numbers[1].value));
  }
  // "compiled for capability 7.0" and "minimum capability 3.7" are about the program.
  const std::string_view before = place.line.substr(0, place.phrase.data() - place.line.data());
  if (mentions(before, "compiled|built|minimum|require|support")) return std::nullopt;
  const std::string_view text = place.after.substr(0, 16);
  const std::size_t start = std::min(text.find("sm_"), text.find_first_of("123456789"));
  if (start == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.find_first_not_of("sm_0123456789.", start);
  std::string_view word = text.substr(start, end - start);
  if (word.ends_with('.')) word.remove_suffix(1);
  return parse_compute_capability(word);
}

}  // namespace

std::optional<Profile> gpu_named_in(const Log& log) {
  std::optional<Profile> model;
  const Architecture* architecture = nullptr;
  const char* read_to = nullptr;
  for (const Place& place : log.mentions) {
    if (mentions(place.phrase, "registers")) continue;
    if (mentions(place.phrase, "capability|major|architecture")) {
      const Architecture* named = find_architecture(capability_at(place));
      if (named && architecture && named != architecture) return std::nullopt;
      if (named) architecture = named;
    } else if (place.phrase.data() >= read_to) {
      const std::optional<Profile> named = model_at(place);
      if (!named) continue;
      if (model && named->compute_capability != model->compute_capability) return std::nullopt;
      if (!model) model = named;
      // "RTX" in "NVIDIA GeForce RTX 3060" is no second name.
      const std::string_view rest(place.phrase.data(), place.line.data() + place.line.size());
      read_to = rest.data() + std::min(rest.find_first_of("0123456789"), rest.size());
    }
  }
  const bool agree =
      model && (!architecture || model->compute_capability == architecture->capability);
  if (agree || !architecture) return model;
  return profile_of(*architecture);
}

}  // namespace gpuprobe
