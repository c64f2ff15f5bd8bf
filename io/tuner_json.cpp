#include "io/tuner_json.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/json_events.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

constexpr int kDeepestTunerJson = 32;
constexpr Bytes kLargestTunerEntry = 16 * kMiB;

// The position of the quote that closes the one at `open`, or the text's size.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t end = open + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end, text.size());
}

Error entry_too_large() {
  return too_large("an entry or the header is larger than the limit of ",
                   size_text(kLargestTunerEntry));
}

}  // namespace

Result<TunerJson> TunerJson::split(std::string_view text, std::size_t most_entries) {
  TunerJson file;
  file.text_ = text;
  file.inside_ = text.substr(text.size());
  std::string_view key;
  bool listing = false;
  bool listed = false;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const std::size_t open = std::exchange(i, closing_quote(text, i));
      if (depth == 1) key = text.substr(open + 1, i - open - 1);
    } else if (c == '{' || c == '[') {
      if (++depth > kDeepestTunerJson)
        return too_large("nested more than ", kDeepestTunerJson, " deep");
      if (depth != 2 || listed || key != (c == '{' ? "cache" : "results")) continue;
      listing = listed = true;
      file.is_cache_ = c == '{';
      file.inside_ = text.substr(start = i + 1);
    } else if (c == ',' || c == '}' || c == ']') {
      if (listing && depth == 2) {
        const std::string_view entry = trim(text.substr(start, i - start));
        if (!entry.empty()) file.entries_.push_back(entry);
        if (file.entries_.size() > most_entries)
          return too_large("more than the limit of ", most_entries, " configurations");
        start = i + 1;
        listing = c == ',';
        if (!listing) file.inside_ = {file.inside_.data(), &text[i]};
      }
      if (c != ',' && depth > 0) --depth;
    }
  }
  if (depth > 0 && !(file.is_cache_ && key == "cache")) {
    // A stray quote or bracket looks the same from here, and the parser tells which it is.
    GPUPROBE_TRY(walk_json(text, [](auto, auto) {}));
    return invalid("not valid JSON: it is cut off before its end");
  }
  const std::string_view last = trim(text.substr(start));
  if (listing && depth == 2 && last.ends_with('}')) file.entries_.push_back(last);
  file.unclosed_ = depth > 0;
  if (file.is_cache_) std::ranges::stable_sort(file.entries_, {}, key_of);
  return file;
}

std::string_view TunerJson::key_of(std::string_view entry) {
  return entry.substr(1, entry.find('"', 1) - 1);
}

template <class Place>
Result<rapidjson::Document> TunerJson::parse(const std::string& json, Place place) const {
  using namespace rapidjson;
  Document tree;
  // Python writes NaN and Infinity.
  tree.Parse<kParseNumbersAsStringsFlag | kParseNanAndInfFlag | kParseValidateEncodingFlag>(
      json.c_str());
  if (!tree.HasParseError()) return tree;
  return json_syntax_error(text_, place(tree.GetErrorOffset()), tree.GetParseError());
}

Result<rapidjson::Document> TunerJson::header() const {
  if (std::ssize(text_) - std::ssize(inside_) > kLargestTunerEntry) return entry_too_large();
  const std::string_view before(text_.data(), inside_.data());
  const std::string_view after = unclosed_ ? "}}" : text_.substr(before.size() + inside_.size());
  return parse(cat(before, after),
               [&](std::size_t at) { return at < before.size() ? at : at + inside_.size(); });
}

Result<rapidjson::Document> TunerJson::parse(std::string_view entry) const {
  if (std::ssize(entry) > kLargestTunerEntry) return entry_too_large();
  const auto place = [&](std::size_t at) { return entry.data() - text_.data() + at; };
  if (!is_cache_) return parse(std::string(entry), place);
  const std::size_t colon = entry.find_first_not_of(" \t\r\n", closing_quote(entry, 0) + 1);
  if (entry[0] != '"' || colon == entry.npos || entry[colon] != ':') {
    return json_syntax_error(text_, place(0), rapidjson::kParseErrorObjectMissName);
  }
  return parse(std::string(entry.substr(colon + 1)),
               [&](std::size_t at) { return place(colon + 1 + at); });
}

}  // namespace gpuprobe
