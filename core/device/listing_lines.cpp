#include <algorithm>

#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"
#include "core/device/listing_parts.hpp"

namespace gpuprobe::listing {
namespace {

constexpr std::size_t kLongestLine = 1000;

// Markdown, HTML, and the escapes of a notebook or of a log in JSON.
constexpr Replacement kMarkup[] = {{"<br>", "\n"}, {"<br/>", "\n"}, {"</br>", "\n"},
                                   {"**", ""},     {"`", ""},       {"\r", "\n"},
                                   {"\\r", "\n"},  {"\\t", "\t"},   {"\\\"", "\""}};

// deviceQuery, nvidia-smi and home-made programs begin lines with these.
constexpr std::string_view kLineStarts[] = {"Device 0: \"",
                                            "CUDA Capability Major",
                                            "Total amount of global memory",
                                            "| NVIDIA-SMI",
                                            "Product Name",
                                            "FB Memory Usage",
                                            "Attached GPUs",
                                            "GPU 0: ",
                                            "index, name, ",
                                            "name, ",
                                            "Compute capability",
                                            "Compute Capability"};

// The length of a line number or a log's timestamp at the start of the line, or 0.
std::size_t stamp_length(std::string_view line) {
  const std::size_t end = line.find_first_not_of("0123456789-:.TZ[]");
  if (end == 0 || end == line.npos || !(is_digit(line[0]) || line[0] == '[')) return 0;
  if (line[end] != ' ' && line[end] != '\t') return 0;
  // A pager's margin, as opposed to the edge of a table.
  return line.substr(end).starts_with(" | ") && !trim(line).ends_with('|') ? end + 2 : end;
}

// Without quoting, bullets, comment marks, line numbers and timestamps. The first cell of a
// tab-separated row looks like a line number, so tables are read with and without the numbers.
std::string_view undecorated(std::string_view line, bool keep_numbers) {
  for (std::size_t length = 1; length > 0; line.remove_prefix(length)) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t>#*-/+"), line.size()));
    length = keep_numbers ? 0 : stamp_length(line);
  }
  return trim(line);
}

// Removes `margin` from the front of `line`. Any number in it stands for any other.
bool remove_margin(std::string_view& line, std::string_view margin) {
  const auto take = [](std::string_view& text) {
    const char first = text[0];
    text.remove_prefix(is_digit(first) ? std::min(text.find_first_not_of("0123456789"), text.size())
                                       : 1);
    return is_digit(first) ? '0' : first;
  };
  std::string_view rest = line;
  while (!margin.empty()) {
    if (rest.empty() || take(rest) != take(margin)) return false;
  }
  line = rest;
  return true;
}

// What a launcher or a log puts before each line, as in "[rank0]:" or "May 1 10:00:00 node
// job[7]:".
std::string_view margin_of(std::string_view text) {
  for (const std::string_view start : kLineStarts) {
    const std::size_t found = text.find(start);
    if (found == text.npos) continue;
    const std::size_t begin = text.rfind('\n', found) + 1;
    std::string_view rest = text.substr(begin);
    const std::string_view line = take_line(rest);
    const std::string_view margin = trim(line.substr(0, found - begin));
    if (line.size() > kLongestLine || undecorated(line, false).starts_with(start)) return {};
    // A table's edge, CSV fields, a device's number or the start of a label is not a margin.
    if (margin.empty() || margin.starts_with('|') || margin.ends_with(',') ||
        margin.find_first_of("0123456789:|])") == margin.npos ||
        lower(margin).starts_with("gpu ") || lower(margin).starts_with("device ")) {
      continue;
    }
    std::string_view next = trim(take_line(rest));
    while (next.empty() && !rest.empty()) next = trim(take_line(rest));
    // JSON leaves the end of each entry on a line of its own.
    std::string_view later = trim(take_line(rest));
    if (remove_margin(next, margin) || remove_margin(later, margin)) return margin;
  }
  return {};
}

// Joins the two halves of each row of a table that a terminal or a mail program wrapped.
std::string unwrapped(std::string_view text) {
  constexpr std::size_t kTerminalWidth = 80;
  // A rule has no spaces to break at, so its first half shows where the wrapping cut words.
  std::size_t width = kTerminalWidth;
  std::string whole;
  whole.reserve(text.size() + 1);
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    whole += line;
    const std::string_view row = undecorated(line, true);
    if (trim(line).starts_with("+--") || row.starts_with("|--")) width = line.size();
    if (!row.starts_with('|') || line.size() > kLongestLine) {
      whole += '\n';
      continue;
    }
    std::string_view after = text.substr(text.starts_with('\n') ? 1 : 0);
    std::string_view rest = take_line(after);
    if (line.starts_with('>'))
      rest.remove_prefix(std::min(rest.find_first_not_of("> "), rest.size()));
    const std::string_view end = undecorated(rest, true);
    const bool is_second_half =
        end.ends_with('|') && rest.size() < line.size() * 2 / 3 &&
        (!row.ends_with('|') || end == "|" || end.find('|') == end.size() - 1 ||
         (!end.starts_with('|') && !contains(rest, "--")));
    if (is_second_half) {
      whole += cat(line.size() == width ? "" : " ", rest);
      text = after;
    }
    whole += '\n';
  }
  return whole;
}

}  // namespace

std::string without_markup(std::string_view text) {
  std::string plain = plain_text(text, kMarkup);
  std::ranges::replace_if(
      plain, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; }, ' ');
  return unwrapped(plain);
}

std::vector<std::string_view> lines_of(std::string_view text, bool keep_numbers) {
  const std::string_view margin = margin_of(text);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (std::string_view bare = trim(line); remove_margin(bare, margin)) line = bare;
    line = undecorated(line, keep_numbers);
    if (!line.empty() && line.size() <= kLongestLine) lines.push_back(line);
  }
  return lines;
}

}  // namespace gpuprobe::listing
