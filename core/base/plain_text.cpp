#include "core/base/plain_text.hpp"

#include <algorithm>
#include <array>

namespace gpuprobe {
namespace {

constexpr Replacement kPlainCharacters[] = {
    {{"\0", 1}, ""},  {"\u00a0", " "},  {"\u200b", ""},    {"\u2018", "'"}, {"\u2019", "'"},
    {"\u201c", "\""}, {"\u201d", "\""}, {"\u2026", "..."}, {"\uff1a", ":"}, {"\u2502", "|"},
    {"&quot;", "\""}, {"&#39;", "'"},   {"&#x27;", "'"},   {"&nbsp;", " "}, {"&lt;", "<"},
    {"&gt;", ">"},    {"\\n", "\n"}};

const Replacement* replacement_at(std::string_view text, std::span<const Replacement> table) {
  const auto found = std::ranges::find_if(
      table, [&](const Replacement& one) { return text.starts_with(one.first); });
  return found == table.end() ? nullptr : &*found;
}

}  // namespace

// The forms are those of ECMA-48.
std::size_t escape_length(std::string_view text) {
  constexpr std::size_t kLongest = 512;
  const std::size_t start = text.starts_with('\x1b') ? 1 : text.starts_with("^[[") ? 2 : 0;
  if (start == 0) return 0;
  text = text.substr(0, kLongest);
  std::size_t end = start;
  const auto take = [&](char lowest, char highest) {
    const bool within = end < text.size() && text[end] >= lowest && text[end] <= highest;
    end += within ? 1 : 0;
    return within;
  };
  if (take(']', ']')) {
    // A window's title or a link, up to a bell or the next sequence.
    while (end < text.size() && static_cast<unsigned char>(text[end]) >= ' ') ++end;
    take('\a', '\a');
    return end;
  }
  const char last_parameter = take('[', '[') ? '?' : '/';
  while (take(' ', last_parameter)) continue;
  take('0', '~');
  return end;
}

std::string plain_text(std::string_view text, std::span<const Replacement> more) {
  std::array<bool, 256> special{};
  special['\x1b'] = special['^'] = true;
  for (const auto table : {std::span<const Replacement>(kPlainCharacters), more}) {
    for (const Replacement& one : table) special[static_cast<unsigned char>(one.first[0])] = true;
  }
  std::string plain;
  while (true) {
    const auto next = std::ranges::find_if(text, [&](unsigned char c) { return special[c]; });
    plain.append(text.begin(), next);
    text.remove_prefix(next - text.begin());
    if (text.empty()) return plain;
    const Replacement* found = replacement_at(text, kPlainCharacters);
    if (found == nullptr) found = replacement_at(text, more);
    const std::size_t length = found != nullptr ? found->first.size() : escape_length(text);
    if (found != nullptr) plain += found->second;
    if (length == 0) plain += text[0];
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

std::string_view hidden_cause(std::string_view line) {
  constexpr Replacement kCauses[] = {{"\u201c", "; it has typographic quotes, so retype them"},
                                     {"\u201d", "; it has typographic quotes, so retype them"},
                                     {"\u2018", "; it has typographic quotes, so retype them"},
                                     {"\u2013", "; it has a dash where a minus belongs"},
                                     {"\u00a0", "; it has a no-break space, so retype its spaces"},
                                     {"\u200b", "; it has an invisible character, so retype it"},
                                     {"\x1b", "; it has terminal colours, so save it without them"},
                                     {"```", "; keep only what is inside the Markdown fence"}};
  for (const auto& [sign, cause] : kCauses) {
    if (line.find(sign) != std::string_view::npos) return cause;
  }
  return line.starts_with('>') ? "; remove the > that quotes each line" : "";
}

}  // namespace gpuprobe
