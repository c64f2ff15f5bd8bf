#include "core/explain/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/explain/phrase_finder.hpp"

namespace gpuprobe {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

double unit_of(std::string_view rest) {
  const std::string unit = lower(rest.substr(rest.starts_with(' ') ? 1 : 0, 3));
  double size = 1;
  for (const char prefix : {'k', 'm', 'g', 't'}) {
    size *= 1024;
    if (unit == cat(prefix, "ib") || unit.starts_with(cat(prefix, 'b'))) return size;
  }
  return 1;
}

// Removes a number from the front of `text`.
Count take_number(std::string_view& text) {
  const char* end = text.data() + text.size();
  double value = 0;
  // "0x4x1" is an empty grid.
  const std::string_view after_digits =
      text.substr(std::min(text.find_first_not_of("0123456789abcdefABCDEF", 2), text.size()));
  if (text.starts_with("0x") && text.size() > 2 && !after_digits.starts_with('x')) {
    std::uint64_t whole = 0;
    end = std::from_chars(text.data() + 2, end, whole, 16).ptr;
    value = static_cast<double>(whole);
  } else {
    end = std::from_chars(text.data(), end, value, std::chars_format::fixed).ptr;
    // Commas group thousands only before a unit, since "128,256" may be a grid.
    const std::string_view grouped = text.substr(0, text.find_first_not_of("0123456789,"));
    if (grouped.find(',') != std::string_view::npos &&
        text.substr(grouped.size()).starts_with(" bytes")) {
      const std::string digits = squash(grouped);
      std::from_chars(digits.data(), digits.data() + digits.size(), value);
      end = grouped.data() + grouped.size();
    }
  }
  text.remove_prefix(end - text.data());
  value *= unit_of(text);
  return value < 0x1p62 ? static_cast<Count>(value) : kUnbounded;
}

bool ends_with_any(std::string_view label, std::string_view endings) {
  return std::ranges::any_of(split(endings, '|'),
                             [&](std::string_view ending) { return label.ends_with(ending); });
}

// How many of the numbers, from the first, form one tuple.
std::size_t tuple_size(std::span<const LogNumber> numbers) {
  std::size_t size = 1;
  for (; size < 3 && size < numbers.size(); ++size) {
    const std::string_view between = trim(numbers[size].before);
    const std::string label = squash(between);
    const bool separated = between == "," || between == "x" || between.empty();
    if (!separated && label != (size == 1 ? "y" : "z")) break;
  }
  return size;
}

Dim3 dim3_of(std::span<const LogNumber> numbers) {
  Dim3 dimensions;
  for (std::size_t i = 0; i < numbers.size() && i < 3; ++i) {
    dimensions[static_cast<int>(i)] = numbers[i].value;
  }
  return dimensions;
}

// One argument between <<< and >>>, if it is written out in numbers.
std::optional<Dim3> take_argument(std::string_view& text) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ','); ++end) {
    depth += (text[end] == '(' || text[end] == '{') - (text[end] == ')' || text[end] == '}');
  }
  std::string_view argument = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  if (argument.starts_with("dim3")) argument.remove_prefix(4);
  const std::vector<LogNumber> numbers = numbers_in(argument);
  if (numbers.empty() || argument.find_first_not_of("0123456789(){}, ") != std::string_view::npos) {
    return std::nullopt;
  }
  return dim3_of(numbers);
}

LaunchNumbers read_chevrons(std::string_view line) {
  const std::size_t open = line.find("<<<");
  const std::size_t close = line.find(">>>", open);
  if (close == std::string_view::npos) return {};
  std::string_view arguments = line.substr(open + 3, close - open - 3);
  LaunchNumbers launch{.grid = take_argument(arguments), .block = take_argument(arguments)};
  if (const std::optional<Dim3> shared = take_argument(arguments)) launch.shared = shared->x;
  launch.unmistakable = true;
  return launch;
}

LaunchNumbers read_labels(std::string_view line) {
  LaunchNumbers launch{.unmistakable = true};
  const std::vector<LogNumber> numbers = numbers_in(line);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    // Limits, and the indices in an assertion or a debugger's report, look like sizes.
    if (mentions(numbers[i].before, "max|limit|idx")) continue;
    std::string label = squash(numbers[i].before);
    const auto tuple = std::span(numbers).subspan(i, tuple_size(std::span(numbers).subspan(i)));
    for (const std::string_view filler :
         {"x", "dim3", "of", "is", "bytes", "size", "dimensions", "dims", "dim", "shape"}) {
      if (label.ends_with(filler)) label.resize(label.size() - filler.size());
    }
    if (ends_with_any(label, "shared|sharedmem|sharedmemory|smem|shmem")) {
      launch.shared = numbers[i].value;
      continue;
    }
    const bool grid = ends_with_any(label, "grid|blocks");
    if (!grid && !ends_with_any(label, "block|threads")) continue;
    (grid ? launch.grid : launch.block) = dim3_of(tuple);
    launch.unmistakable &= tuple.size() == 3;
  }
  return launch;
}

// Removes each line break that a terminal put inside a number, as in "Required: 147\n456, ...".
std::string with_whole_numbers(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    joined += take_line(text);
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::string_view next = text.substr(digits);
    const bool ends_a_figure = next.empty() || next.starts_with(", ") ||
                               next.starts_with(" bytes") || next.starts_with(". Reduc") ||
                               next.starts_with(" Hardware");
    if (joined.empty() || !is_digit(joined.back()) || digits == 0 || !ends_a_figure) joined += '\n';
  }
  return joined;
}

}  // namespace

bool LogNumber::is_part_of_a_time() const {
  return rest.size() > 1 && (rest[0] == '-' || rest[0] == ':' || rest[0] == '/') &&
         is_digit(rest[1]);
}

std::vector<Count> figures_in(std::string_view text) {
  const std::string joined = with_whole_numbers(text);
  std::vector<Count> figures;
  bool on_later_line = false;
  bool after_time_stamp = false;
  for (const LogNumber& number : numbers_in(joined)) {
    on_later_line |= number.before.find('\n') != std::string_view::npos;
    const bool labelled = ends_with_any(
        squash(number.before), "required|requested|allocated|limit|available|availableis|max");
    const bool has_unit = unit_of(number.rest) > 1 || number.rest.starts_with(" bytes");
    // After a time stamp, a size belongs to another message.
    after_time_stamp |= on_later_line && number.is_part_of_a_time();
    if (number.is_part_of_a_time()) continue;
    if (!on_later_line || labelled || (has_unit && !after_time_stamp))
      figures.push_back(number.value);
  }
  return figures;
}

std::optional<Count> version_after(std::string_view text, std::string_view label) {
  const std::size_t start = text.find(label);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + label.size());
  text.remove_prefix(std::min(text.find_first_not_of(" :>='(\r\n"), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789."));
  if (text.ends_with('.')) text.remove_suffix(1);
  const std::optional<ComputeCapability> version = parse_compute_capability(text);
  return version ? std::optional<Count>(version->sm()) : std::nullopt;
}

std::vector<LogNumber> numbers_in(std::string_view text) {
  std::vector<LogNumber> numbers;
  const char* previous = text.data();
  while (!text.empty()) {
    const bool times = !numbers.empty() && text.data() == previous && text[0] == 'x';
    if (is_digit(text[0])) {
      const std::string_view before(previous, text.data());
      const Count value = take_number(text);
      numbers.push_back({value, before, text});
      previous = text.data();
    } else if (times || !in_word(text[0])) {
      text.remove_prefix(1);
    } else {
      while (!text.empty() && in_word(text[0])) text.remove_prefix(1);
    }
  }
  return numbers;
}

LaunchNumbers launch_numbers_in(std::string_view text) {
  LaunchNumbers launch{.unmistakable = true};
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (mentions(line, "thread: [|thread (")) continue;
    const LaunchNumbers more = mentions(line, "<<<") ? read_chevrons(line) : read_labels(line);
    if (!more.grid && !more.block && !more.shared) continue;
    // With two launches in sight, either may be the one that failed.
    const bool second = (more.grid && launch.grid) || (more.block && launch.block);
    launch.unmistakable &= more.unmistakable && !second;
    if (more.grid) launch.grid = more.grid;
    if (more.block) launch.block = more.block;
    if (more.shared) launch.shared = more.shared;
  }
  launch.unmistakable &= launch.grid.has_value();
  return launch;
}

}  // namespace gpuprobe
