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

bool fits_a_model(const std::string& name) {
  const Result<Profile> model = find_model(name);
  return model || model.error().kind != ErrorKind::kNotFound;
}

}  // namespace

Result<> refuse_unquoted_gpu(std::span<const std::string> words) {
  if (words.size() < 3) return {};
  std::string name = words[1];
  for (const std::string& word : words.subspan(2)) {
    // "NVIDIA GeForce" alone fits nothing, and a word that is there twice adds nothing.
    const bool repeats = cat(' ', lower(name), ' ').find(cat(' ', lower(word), ' ')) != name.npos;
    if (!is_bare_word(word) || repeats) break;
    if (lower(word) != "geforce" && !fits_a_model(cat(name, ' ', word))) break;
    name += cat(' ', word);
  }
  if (name == words[1]) return {};
  return invalid("put the name in quotes: ", words[0], " \"", printable(name), '"');
}

}  // namespace gpuprobe
