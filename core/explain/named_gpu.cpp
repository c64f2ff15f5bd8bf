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
    const auto capability = parse_compute_capability(cat(numbers[0].value, '.', numbers[1].value));
    // Python prints its own version in the same way.
    return mentions(place.line, "micro") ? std::nullopt : capability;
  }
  // "compiled for capability 7.0" and "minimum capability 3.7" are about the program.
  constexpr std::size_t kReach = 32;
  std::string_view before = place.before();
  before.remove_prefix(before.size() - std::min(before.size(), kReach));
  if (const std::size_t stop = before.rfind(". "); stop != before.npos) before.remove_prefix(stop);
  if (mentions(before, "compiled|built|min|require|support|need|gpus with|devices with|devices of"))
    return std::nullopt;
  const std::string_view text = place.after.substr(0, 48);
  const std::size_t start = text.find_first_of("123456789");
  if (start == std::string_view::npos) return std::nullopt;
  // So are "capability < 7.5" and "capability 8.0 or higher".
  const std::string_view between = text.substr(0, start);
  const std::size_t end = std::min(text.find_first_not_of("0123456789.", start), text.size());
  constexpr std::string_view kFillers[] = {"", "is", "of", "cc", "sm", "amonggpusdetected"};
  if (std::ranges::count(kFillers, squash(between)) == 0 || mentions(between, "<|>") ||
      mentions(text.substr(end, 4), "+| or | and")) {
    return std::nullopt;
  }
  std::string_view number = text.substr(start, end - start);
  if (number.ends_with('.')) number.remove_suffix(1);
  if (number.find('.') != number.npos) return parse_compute_capability(number);
  // "(7, 5)".
  if (between.ends_with('(') && text.substr(end).starts_with(", "))
    return parse_compute_capability(cat(number, '.', text.substr(end + 2, 1)));
  const auto capability = parse_compute_capability(cat("sm_", number));
  const bool surely_one = mentions(between, "sm") || find_architecture(capability) != nullptr;
  return surely_one ? capability : std::nullopt;
}

// The limits of an architecture that is not in the table stay unknown.
Profile any_gpu_of(ComputeCapability capability) {
  if (const Architecture* known = find_architecture(capability)) return profile_of(*known);
  return {.name = cat("sm_", capability.sm()), .compute_capability = capability};
}

}  // namespace

std::vector<Profile> gpus_named_in(const Log& log) {
  std::vector<Profile> models;
  std::vector<Profile> architectures;
  const auto add_new = [](std::vector<Profile>& gpus, Profile gpu) {
    if (std::ranges::count(gpus, gpu.compute_capability, &Profile::compute_capability) == 0)
      gpus.push_back(std::move(gpu));
  };
  const char* read_to = nullptr;
  for (const Place& place : log.gpu_mentions) {
    if (mentions(place.phrase, "registers")) continue;
    if (mentions(place.phrase, "capability|major|architecture|sm")) {
      // A compiler's "gpu architecture 'sm_35'" is a target.
      if (mentions(place.before(), "unsupported gpu")) continue;
      if (const auto capability = capability_at(place))
        add_new(architectures, any_gpu_of(*capability));
    } else if (place.phrase.data() >= read_to) {
      const std::optional<Profile> named = model_at(place);
      if (!named) continue;
      add_new(models, *named);
      // "RTX" in "NVIDIA GeForce RTX 3060" is no second name.
      const std::string_view rest(place.phrase.data(), place.line.data() + place.line.size());
      read_to = rest.data() + std::min(rest.find_first_of("0123456789"), rest.size());
    }
  }
  // A capability was asked of the driver, whereas a model's name may be from a path or a comment.
  if (architectures.empty()) return models;
  for (Profile& gpu : architectures) {
    const auto model =
        std::ranges::find(models, gpu.compute_capability, &Profile::compute_capability);
    if (model != models.end()) gpu = *model;
  }
  return architectures;
}

}  // namespace gpuprobe
