#include "core/device/listing.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing_parts.hpp"

namespace gpuprobe {
namespace {

using listing::contains;
using listing::is_digit;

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

std::string without_markup(std::string_view text) {
  std::string plain = plain_text(text, kMarkup);
  std::ranges::replace_if(
      plain, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; }, ' ');
  return plain;
}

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

bool same_card(const Profile& a, const Profile& b) {
  if (a.uuid && b.uuid) return a.uuid == b.uuid;
  std::string first = model_key(a.name);
  std::string second = model_key(b.name);
  if (first.ends_with("...")) std::swap(first, second);
  const bool cut =
      second.ends_with("...") && first.starts_with(second.substr(0, second.size() - 3));
  return first == second || cut;
}

// A report often shows one card twice, from two tools. Where they differ, `devices` wins.
void merge(std::vector<Profile>& devices, std::vector<Profile> more) {
  std::vector<bool> matched(devices.size());
  for (Profile& other : more) {
    std::size_t i = 0;
    while (i < matched.size() && (matched[i] || !same_card(devices[i], other))) ++i;
    if (i == matched.size()) {
      devices.push_back(std::move(other));
      continue;
    }
    matched[i] = true;
    Profile& device = devices[i];
    if (!device.global_memory) device.attributes = other.attributes;
    fill_gaps(device, other);
    device.sources.clear();
    if (!device.driver_version) device.driver_version = other.driver_version;
    if (!device.cuda_version) device.cuda_version = other.cuda_version;
  }
}

// Takes out the devices that are only named, as by `nvidia-smi -L`, or described in prose.
std::vector<Profile> take_mentions(std::vector<Profile>& devices) {
  const auto from_smi = [](const Profile& gpu) { return !gpu.attributes.empty(); };
  const auto from_tool = [&](const Profile& gpu) {
    return from_smi(gpu) || (gpu.index && (gpu.compute_capability || gpu.global_memory));
  };
  const bool any_tool = std::any_of(devices.begin(), devices.end(), from_tool);
  const auto mentioned = [&](const Profile& gpu) {
    return !from_tool(gpu) && (any_tool || !gpu.compute_capability);
  };
  std::vector<Profile> mentions;
  std::copy_if(devices.begin(), devices.end(), std::back_inserter(mentions), mentioned);
  std::erase_if(devices, mentioned);
  std::erase_if(mentions, [](const Profile& gpu) { return gpu.name.empty(); });
  return mentions;
}

Error nothing_found(std::string_view text) {
  if (trim(text).empty()) return invalid("the file is empty");
  if (contains(text, "Result = FAIL") || contains(text, "NVIDIA-SMI has failed") ||
      contains(text, "Failed to initialize NVML")) {
    return invalid("no GPU is listed: the tool that printed this could not reach the driver");
  }
  if (contains(text, "CUDA Capability Major") || contains(text, "| NVIDIA-SMI") ||
      contains(text, "FB Memory Usage")) {
    return invalid(
        "no GPU was found: the listing's lines are joined, wrapped or cut off; paste it as it was "
        "printed");
  }
  return invalid(
      "no GPU's name, compute capability or memory was found; expected the output of deviceQuery "
      "or nvidia-smi");
}

}  // namespace

Result<std::vector<Profile>> read_listing(std::string_view text) {
  if (text.size() > kLargestListing) {
    return too_large("a listing may have at most ", size_text(kLargestListing));
  }
  const std::string plain = without_markup(text);
  const std::vector<std::string_view> lines = lines_of(plain, false);
  std::vector<Profile> devices = listing::read_fields(lines);
  std::vector<Profile> mentions = take_mentions(devices);
  std::vector<Profile> rows = listing::read_smi_csv(lines);
  if (rows.empty() || !rows[0].index) {
    std::vector<Profile> numbered = listing::read_smi_csv(lines_of(plain, true));
    if (rows.empty() || (numbered.size() == rows.size() && numbered[0].index))
      rows = std::move(numbered);
  }
  merge(devices, std::move(rows));
  merge(devices, listing::read_smi_table(lines));
  // A name in prose is rarely spelled as the driver spells it, and would make a second card.
  if (!devices.empty()) std::erase_if(mentions, [](const Profile& gpu) { return !gpu.index; });
  merge(devices, std::move(mentions));
  if (devices.empty()) return nothing_found(plain);
  if (devices.size() > kMostListedDevices) {
    return too_large("a listing may have at most ", kMostListedDevices, " devices");
  }
  for (Profile& device : devices) listing::complete(device);
  return devices;
}

}  // namespace gpuprobe
