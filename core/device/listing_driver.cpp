#include <algorithm>

#include "core/base/text.hpp"
#include "core/device/listing_parts.hpp"

namespace gpuprobe::listing {
namespace {

// The text after the first of `labels` that the line has; empty if it has none.
std::string_view after_label(std::string_view line,
                             std::initializer_list<std::string_view> labels) {
  for (const std::string_view label : labels) {
    const std::size_t at = line.find(label);
    if (at != line.npos) return trim(line.substr(at + label.size()));
  }
  return "";
}

// "GPU Driver" and "Nvidia driver version" are, and "Audio driver" is not.
bool is_drivers_label(std::string_view label) {
  constexpr std::string_view kWords =
      " nvidia gpu graphics display video cuda kernel host driver drivers version nvrm ";
  const std::string key = label_key(label);
  return (contains(key, "driver") || contains(key, "nvrm")) &&
         std::ranges::all_of(split(key, ' '),
                             [&](auto word) { return contains(kWords, cat(' ', word, ' ')); });
}

std::optional<std::string> typed_driver_in(std::string_view line) {
  if (line.starts_with('|')) line.remove_prefix(1);
  const std::size_t end = std::min(line.find_first_of(":=|0123456789"), line.size());
  return is_drivers_label(line.substr(0, end)) ? driver_version_in(line.substr(end)) : std::nullopt;
}

}  // namespace

std::optional<std::string> driver_version_in(std::string_view value) {
  while (!value.empty()) {
    value.remove_prefix(std::min(value.find_first_of("0123456789"), value.size()));
    std::string_view version = value.substr(0, value.find_first_not_of("0123456789."));
    value.remove_prefix(version.size());
    if (version.ends_with('.')) version.remove_suffix(1);
    // Every branch since CUDA's first has three digits.
    if (version.substr(0, version.find('.')).size() == 3 && version[0] != '0') {
      return std::string(version);
    }
  }
  return std::nullopt;
}

std::optional<Count> cuda_version_in(std::string_view value) {
  const std::vector<Count> numbers = integers_in(value.substr(0, value.find_first_of(" /|")));
  if (numbers.size() < 2 || !is_digit(value[0])) return std::nullopt;
  if (numbers[0] == 0 || numbers[0] >= 100 || numbers[1] >= 100) return std::nullopt;
  // Early releases print 4.1 as "4.10".
  return numbers[0] * 1000 + (numbers[1] < 10 ? numbers[1] * 10 : numbers[1]);
}

Driver read_banner(std::string_view line) {
  const std::string_view version = after_label(line, {"Driver Version:", "KMD Version:"});
  return {driver_version_in(version.substr(0, version.find(' '))),
          cuda_version_in(after_label(line, {"CUDA Version:", "CUDA UMD Version:"}))};
}

Driver read_driver(Lines lines) {
  Driver typed;
  for (const std::string_view line : lines) {
    // People also copy the banner alone, or only its second half.
    if (Driver banner = read_banner(line);
        banner.version && (banner.cuda_version || contains(line, "NVIDIA-SMI"))) {
      return banner;
    }
    const bool may_name_it =
        contains(line, "river") || contains(line, "RIVER") || contains(line, "NVRM");
    if (!typed.version && may_name_it) typed.version = typed_driver_in(line);
  }
  return typed;
}

}  // namespace gpuprobe::listing
