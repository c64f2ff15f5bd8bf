#include "tune/numbers.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

bool is_real(NumberType type) { return type >= NumberType::kFloat16; }
bool is_signed(NumberType type) { return type <= NumberType::kInt64; }

// A float16 is a float with a shorter fraction and an exponent that is 112 lower.
constexpr float kHalfScale = 0x1p112f;
constexpr std::uint32_t kHalfInfinity = 0x7c00;

// The low bytes of the result are the number. Short reals are rounded towards zero.
std::uint64_t encode(NumberType type, double number) {
  const auto single = static_cast<float>(number);
  switch (type) {
    case NumberType::kFloat64:
      return std::bit_cast<std::uint64_t>(number);
    case NumberType::kFloat32:
      return std::bit_cast<std::uint32_t>(single);
    case NumberType::kBfloat16:
      return std::bit_cast<std::uint32_t>(single) >> 16;
    case NumberType::kFloat16:
      return (std::signbit(single) ? 0x8000 : 0) |
             std::min(std::bit_cast<std::uint32_t>(std::abs(single) / kHalfScale) >> 13,
                      kHalfInfinity);
    default:
      return std::llrint(std::floor(number));
  }
}

double decode(NumberType type, const char* bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size_of(type));
  const auto low = static_cast<std::uint32_t>(bits);
  switch (type) {
    case NumberType::kFloat64:
      return std::bit_cast<double>(bits);
    case NumberType::kFloat32:
      return std::bit_cast<float>(low);
    case NumberType::kBfloat16:
      return std::bit_cast<float>(low << 16);
    case NumberType::kFloat16: {
      const std::uint32_t magnitude = low & 0x7fff;
      if (magnitude > kHalfInfinity) return NAN;
      return (low == magnitude ? 1 : -1) *
             (magnitude == kHalfInfinity ? INFINITY
                                         : std::bit_cast<float>(magnitude << 13) * kHalfScale);
    }
    default: {
      const auto unused = 64 - 8 * size_of(type);
      return is_signed(type) ? double(std::int64_t(bits << unused) >> unused) : double(bits);
    }
  }
}

bool is_close(const TuneJob& job, double actual, double expected) {
  if (!std::isfinite(expected))
    return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::abs(actual - expected) <= job.absolute_tolerance + job.tolerance * std::abs(expected);
}

// Removes the next word from `text`. Empty at the end.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSeparators = " \t\r\n,;:=()[]{}\"";
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
  text.remove_prefix(word.size());
  return word;
}

// Removes the number that `word` starts with.
std::optional<double> take_number(std::string_view& word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{}) return std::nullopt;
  word.remove_prefix(end - word.data());
  return number;
}

std::optional<double> milliseconds_in(std::string_view unit) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1e3},           {"sec", 1e3},        {"seconds", 1e3},       {"ms", 1},
      {"msec", 1},          {"milliseconds", 1}, {"us", 1e-3},           {"usec", 1e-3},
      {"µs", 1e-3},         {"μs", 1e-3},        {"microseconds", 1e-3}, {"ns", 1e-6},
      {"nanoseconds", 1e-6}};
  if (unit.ends_with('.')) unit.remove_suffix(1);
  for (const auto& [name, milliseconds] : kUnits) {
    if (unit == name) return milliseconds;
  }
  return std::nullopt;
}

}  // namespace

Bytes size_of(NumberType type) {
  constexpr std::array kSizes{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<std::size_t>(type)];
}

Result<std::string> array_bytes(const KernelArgument& argument, Count count) {
  const Bytes size = size_of(argument.type);
  if (argument.fill == Fill::kFile) {
    std::string bytes = GPUPROBE_TRY(read_file(argument.file, kLargestDataFile));
    if (std::ssize(bytes) == count * size) return bytes;
    return invalid(argument.file, " has ", bytes.size(), " bytes, but ", argument.name, " takes ",
                   count * size);
  }
  std::seed_seq seed(argument.name.begin(), argument.name.end());
  std::mt19937 random(seed);
  std::string bytes(count * size, '\0');
  for (Count i = 0; i < count; ++i) {
    double number = argument.fill == Fill::kIndex ? double(i) : argument.number;
    // 24 bits, so that rounding to a float cannot reach the bound.
    if (argument.fill == Fill::kRandom) number *= double(random() >> 8) * 0x1p-24;
    const std::uint64_t bits = encode(argument.type, number);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

Result<std::string> scalar_bytes(const KernelArgument& argument,
                                 std::optional<std::int64_t> value) {
  const double number = value ? double(*value) : argument.number;
  const bool real = is_real(argument.type);
  const std::uint64_t bits = real ? encode(argument.type, number) : value.value_or(0);
  std::string bytes(reinterpret_cast<const char*>(&bits), size_of(argument.type));
  if (real || decode(argument.type, bytes.data()) == number) return bytes;
  return invalid(argument.name, " is ", value ? cat(*value) : cat(number), ", which does not fit ",
                 name_of(argument.type));
}

std::optional<std::string> array_difference(const TuneJob& job, NumberType type,
                                            std::string_view actual, std::string_view expected) {
  if (actual == expected) return std::nullopt;
  const std::size_t size = size_of(type);
  for (std::size_t at = 0; at < expected.size(); at += size) {
    if (actual.substr(at, size) == expected.substr(at, size)) continue;
    const double got = decode(type, &actual[at]);
    const double wanted = decode(type, &expected[at]);
    if (!is_real(type) || !is_close(job, got, wanted))
      return cat('[', at / size, "] is ", got, ", not ", wanted);
  }
  return std::nullopt;
}

std::optional<std::string> text_difference(const TuneJob& job, std::string_view actual,
                                           std::string_view expected) {
  for (Count place = 1; !actual.empty() || !expected.empty(); ++place) {
    const std::string_view got = take_word(actual);
    const std::string_view wanted = take_word(expected);
    if (got == wanted) continue;
    std::string_view got_rest = got;
    std::string_view wanted_rest = wanted;
    const auto a = take_number(got_rest);
    const auto b = take_number(wanted_rest);
    const bool real = cat(got, wanted).find_first_of(".eEn") != std::string::npos;
    if (real && a && b && got_rest == wanted_rest && is_close(job, *a, *b)) continue;
    return cat("word ", place, " is ", quoted(got), ", not ", quoted(wanted));
  }
  return std::nullopt;
}

std::optional<double> printed_time(std::string_view output) {
  std::optional<double> with_unit;
  std::optional<double> bare;
  for (std::string_view word = take_word(output); !word.empty(); word = take_word(output)) {
    const std::optional<double> own = take_number(word);
    const std::optional<double> number = own ? own : bare;
    if (const auto unit = milliseconds_in(word); unit && number) with_unit = *number * *unit;
    bare = word.empty() ? own : std::nullopt;
  }
  const double time = with_unit.value_or(bare.value_or(0));
  return time > 0 && std::isfinite(time) ? std::optional(time) : std::nullopt;
}

std::string formatted(const char* format, double number) {
  std::array<char, 32> text;
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

std::string time_text(double milliseconds) {
  if (milliseconds < 1) return formatted("%.4g us", milliseconds * 1e3);
  return milliseconds < 1e3 ? formatted("%.4g ms", milliseconds)
                            : formatted("%.4g s", milliseconds / 1e3);
}

}  // namespace gpuprobe
