#include "core/base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace gpuprobe {
namespace {

// The Levenshtein distance. Its cost is taken from the budget in `steps`, and it gives npos if that
// is not enough.
std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t& steps) {
  // The names of a template's instances are long and alike, so their common ends are dropped first.
  while (!a.empty() && b.starts_with(a.front())) a.remove_prefix(1), b.remove_prefix(1);
  while (!a.empty() && b.ends_with(a.back())) a.remove_suffix(1), b.remove_suffix(1);
  if (a.size() * b.size() > steps) return std::string_view::npos;
  steps -= a.size() * b.size();
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Piece::Piece(double number)
    : text_(digits_.data(), std::to_chars(digits_.begin(), digits_.end(), number).ptr) {}

std::string_view Piece::spell(std::int64_t number) {
  return {digits_.data(), std::to_chars(digits_.begin(), digits_.end(), number).ptr};
}

std::string concatenate(std::initializer_list<Piece> pieces) {
  std::size_t size = 0;
  for (const Piece& piece : pieces) size += piece.text().size();
  std::string text;
  text.reserve(size);
  for (const Piece& piece : pieces) text += piece.text();
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

void add_once(std::vector<std::string>& texts, std::string text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
}

std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  return cat('\'', printable(text.substr(0, kLongest)), text.size() > kLongest ? "...'" : "'");
}

std::string counted(Count count, std::string_view noun) {
  const bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
  return cat(count, ' ', noun, count == 1 ? "" : sibilant ? "es" : "s");
}

std::string to_text(const Dim3& dimensions) {
  return cat(dimensions.x, " x ", dimensions.y, " x ", dimensions.z);
}

std::string to_text(ComputeCapability capability) {
  return cat(capability.major, '.', capability.minor);
}

std::string size_text(Bytes bytes) {
  constexpr std::array kUnits{" bytes", " KiB", " MiB", " GiB", " TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return cat(std::round(value * 100) / 100, kUnits[unit]);
}

std::string cuda_version_text(Count version) {
  return cat(version / 1000, '.', version % 1000 / 10);
}

std::string did_you_mean(std::string_view typed, std::span<const std::string_view> names) {
  constexpr std::size_t kMostShown = 3;
  constexpr std::size_t kLongestCompared = 200;
  const std::string wanted = lower(typed.substr(0, kLongestCompared));
  const std::size_t reach = std::max<std::size_t>(2, wanted.size() / 3);
  std::vector<std::pair<std::size_t, std::string_view>> near;
  std::size_t steps = 100'000'000;
  for (const std::string_view name : names) {
    const std::string candidate = lower(name);
    const bool comparable =
        candidate.size() <= wanted.size() + reach && wanted.size() <= candidate.size() + reach;
    const std::size_t distance = comparable ? edit_distance(wanted, candidate, steps) : reach + 1;
    if (distance <= reach) {
      near.emplace_back(distance, name);
    } else if (wanted.size() > 2 && candidate.find(wanted) != std::string::npos) {
      near.emplace_back(reach + candidate.size(), name);
    }
  }
  std::sort(near.begin(), near.end());
  near.erase(std::unique(near.begin(), near.end()), near.end());
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(near.size(), kMostShown); ++i) {
    shown.push_back(quoted(near[i].second));
  }
  return shown.empty() ? "" : cat("; did you mean ", join(shown, " or "), '?');
}

}  // namespace gpuprobe
