#include "core/base/numbers.hpp"

#include <algorithm>
#include <charconv>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

// Reads digits with an optional fraction and exponent, exactly, and multiplies them by `unit`.
Result<Count> scaled(std::string digits, Count unit, std::string_view typed) {
  if (digits.starts_with('-')) return invalid(quoted(typed), " is negative");
  std::erase(digits, '_');
  const auto malformed = [&] { return invalid(quoted(typed), " is not a whole number"); };
  const auto overflowing = [&] { return invalid(quoted(typed), " does not fit in 64 bits"); };
  const bool hexadecimal = digits.starts_with("0x");
  int exponent = 0;
  if (hexadecimal) {
    digits.erase(0, 2);
  } else {
    if (const std::size_t mark = digits.find('e'); mark != std::string::npos) {
      const char* end = digits.data() + digits.size();
      const auto read = std::from_chars(digits.data() + mark + 1, end, exponent);
      if (read.ec != std::errc{} || read.ptr != end || exponent < 0) return malformed();
      digits.resize(mark);
    }
    if (const std::size_t point = digits.find('.'); point != std::string::npos) {
      // A bare "1.024" is refused, since in many countries it means 1,024.
      if (unit == 1 && exponent == 0) return malformed();
      exponent -= static_cast<int>(digits.size() - point - 1);
      digits.erase(point, 1);
    }
  }
  Count value = 0;
  const char* end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), end, value, hexadecimal ? 16 : 10);
  if (read.ec == std::errc::result_out_of_range) return overflowing();
  if (read.ec != std::errc{} || read.ptr != end || value < 0) return malformed();
  if (__builtin_mul_overflow(value, unit, &value)) return overflowing();
  for (; exponent > 0 && value != 0; --exponent) {
    if (__builtin_mul_overflow(value, 10, &value)) return overflowing();
  }
  for (; exponent < 0; ++exponent, value /= 10) {
    if (value % 10 != 0) return malformed();
  }
  return value;
}

}  // namespace

Result<Count> parse_count(std::string_view text) { return scaled(lower(trim(text)), 1, text); }

Result<Bytes> parse_size(std::string_view text) {
  const std::string lowered = lower(trim(text));
  std::string_view digits = lowered;
  if (digits.starts_with("0x")) return parse_count(text);
  const bool binary_suffix = digits.ends_with("ib");
  digits.remove_suffix(binary_suffix ? 2 : digits.ends_with('b') ? 1 : 0);
  const std::size_t power =
      digits.empty() ? std::string_view::npos : std::string_view("kmgt").find(digits.back());
  if (power == std::string_view::npos) {
    return scaled(binary_suffix ? lowered : std::string(trim(digits)), 1, text);
  }
  digits.remove_suffix(1);
  return scaled(std::string(trim(digits)), Count{1} << (10 * (power + 1)), text);
}

Result<Dim3> parse_dim3(std::string_view text) {
  // Python and logs print dimensions in brackets.
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']')))
    text = text.substr(1, text.size() - 2);
  const bool commas = text.find(',') != std::string_view::npos || text.starts_with("0x");
  const auto parts = split(text, commas ? ',' : 'x');
  if (parts.size() > 3) return invalid(quoted(text), " has more than three dimensions");
  Dim3 dimensions;
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const std::string_view part = parts[axis];
    if (axis > 0 && part.size() == 3 && part[0] == '0' && part[1] != 'x') {
      return invalid(quoted(text), ": commas separate x, y and z; leave out thousands separators");
    }
    dimensions[static_cast<int>(axis)] = GPUPROBE_TRY(parse_size(part));
  }
  return dimensions;
}

std::optional<ComputeCapability> parse_compute_capability(std::string_view text) {
  std::string digits = lower(trim(text));
  if (digits.starts_with("sm")) {
    digits.erase(0, digits.starts_with("sm_") ? 3 : 2);
  } else if (digits.size() >= 3 && digits[digits.size() - 2] == '.') {
    digits.erase(digits.size() - 2, 1);
  } else {
    return std::nullopt;
  }
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (digits.size() < 2 || digits.size() > 3 || digits[0] == '0' ||
      !std::all_of(digits.begin(), digits.end(), is_digit)) {
    return std::nullopt;
  }
  const int sm = std::stoi(digits);
  return ComputeCapability{sm / 10, sm % 10};
}

}  // namespace gpuprobe
