#include "arguments/gpu_words.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/catalog.hpp"

namespace gpuprobe {
namespace {

bool is_bare_word(const std::string& word) {
  return !word.empty() &&
         std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c); });
}

}  // namespace

bool is_one_gpu_name(std::span<const std::string> words) {
  const bool two_cards = words.size() == 2 && find_model(words[0]) && find_model(words[1]);
  if (words.size() < 2 || two_cards) return false;
  const Result<Profile> model = find_model(join(words, " "));
  return model || model.error().kind != ErrorKind::kNotFound;
}

Result<> refuse_unquoted_gpu(std::span<const std::string> words) {
  constexpr std::size_t kMostWordsInName = 8;
  std::string name;
  for (std::size_t count = 2; count < words.size() && count <= kMostWordsInName; ++count) {
    const std::span<const std::string> candidate = words.subspan(1, count);
    // A word that the name already has is the next argument, such as a program called "rtx".
    const std::string earlier = cat(' ', lower(join(candidate.first(count - 1), " ")), ' ');
    const bool repeats = earlier.find(cat(' ', lower(candidate.back()), ' ')) != earlier.npos;
    if (!is_bare_word(candidate.back()) || repeats) break;
    if (is_one_gpu_name(candidate)) name = join(candidate, " ");
  }
  if (name.empty()) return {};
  return invalid("put the name in quotes: ", words[0], " \"", printable(name), '"');
}

}  // namespace gpuprobe
