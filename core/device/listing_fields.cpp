#include <algorithm>
#include <utility>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing.hpp"
#include "core/device/listing_parts.hpp"
#include "core/device/models.hpp"

namespace gpuprobe::listing {
namespace {

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) return text;
  return text.substr(1, text.find(text[0], 1) - 1);
}

// The N of "Device N", "GPU #N" or "CUDA device [N]" at the end of a label.
std::optional<Count> device_number(std::string_view label) {
  std::string plain(label);
  std::erase_if(plain, [](char c) { return c == '[' || c == ']' || c == '(' || c == ')'; });
  std::string key = label_key(plain);
  for (const std::string_view suffix : {" name", " properties"}) {
    if (key.ends_with(suffix)) key.resize(key.size() - suffix.size());
  }
  const std::size_t digits = key.find_last_not_of("0123456789") + 1;
  const std::string_view before = trim(std::string_view(key).substr(0, digits));
  const Result<Count> number = parse_count(key.substr(digits));
  if (!number || *number > 999 || !(before.ends_with("device") || before.ends_with("gpu"))) {
    return std::nullopt;
  }
  return *number;
}

class FieldReader {
 public:
  void read(std::string_view line) {
    if (line.starts_with('|')) return read_markdown_row(line);
    if (contains(line, "_CudaDeviceProperties(")) return read_torch(line);
    if (line.starts_with("deviceQuery,")) return;
    const bool bus_id = line.starts_with("GPU 0") && std::count(line.begin(), line.end(), ':') == 2;
    if (bus_id && line.find(' ', 4) == line.npos) return start(std::nullopt);
    const std::size_t mark = line.find_first_of(":=");
    read_multiprocessors(line);
    if (mark != line.npos) return read_pair(line.substr(0, mark), trim(line.substr(mark + 1)));
    // A line with no value heads a section.
    section_ = label_key(line);
    if (const auto number = device_number(line)) return start(number);
    std::size_t gap = std::min(line.find("  "), line.find('\t'));
    if (gap == line.npos && is_digit(line.back())) {
      // A web page leaves one space before a value, which may be a pair: "12.4 / 12.1".
      gap = line.find(' ', line.find_last_not_of("0123456789./ "));
      if (gap == line.npos || !contains(line.substr(gap), "/")) gap = line.rfind(' ');
    }
    if (gap != line.npos) read_pair(line.substr(0, gap), trim(line.substr(gap)));
  }

  bool full() const { return devices_.size() > kMostListedDevices; }

  std::vector<Profile> finish() && {
    close();
    return std::move(devices_);
  }

 private:
  bool has_facts() const {
    return !device_.name.empty() || device_.compute_capability || device_.global_memory;
  }

  void close() {
    if (!has_facts()) return;
    // nvidia-smi gives the versions once, above all devices.
    Profile next{.driver_version = device_.driver_version, .cuda_version = device_.cuda_version};
    devices_.push_back(std::exchange(device_, std::move(next)));
  }

  // Home-made listings repeat one device's number above each section.
  void start(std::optional<Count> number) {
    if (!number || number != device_.index) close();
    device_.index = number;
    major_.reset();
  }

  void set_name(std::string_view name) {
    // A size that comes before any sign of a GPU is more likely the host's.
    if (!device_.name.empty() || (!device_.index && !device_.compute_capability)) close();
    device_.name = name;
  }

  // Device 0: "Tesla K80"; GPU 0: NVIDIA A10 (UUID: GPU-...); Device 0: Orin, compute
  // capability 8.7
  void read_header(Count number, std::string_view value) {
    const bool quotes = value.starts_with('"');
    const std::size_t end = std::min({value.find(" (UUID"), value.find(','), value.find(" with ")});
    const std::string_view name = unquoted(quotes ? value : value.substr(0, end));
    if (value.empty()) return start(number);
    if (!quotes && !is_gpu_name(name)) return;
    if (!device_.name.empty()) close();
    start(number);
    device_.name = quotes && value.find('"', 1) == value.npos ? cat(name, "...") : name;
    for (const std::string_view label : {"compute capability ", "UUID: "}) {
      const std::size_t at = value.find(label);
      if (at == value.npos) continue;
      const std::string_view rest = value.substr(at + label.size());
      read_fact(label, rest.substr(0, rest.find_first_of(",)")), device_);
    }
  }

  // _CudaDeviceProperties(name='Tesla T4', major=7, minor=5, total_memory=15102MB, ...)
  void read_torch(std::string_view line) {
    start(std::nullopt);
    line.remove_prefix(line.find("Properties(") + std::string_view("Properties(").size());
    for (const std::string_view pair : split(line.substr(0, line.rfind(')')), ',')) {
      const std::size_t mark = pair.find('=');
      if (mark != pair.npos) read_pair(pair.substr(0, mark), pair.substr(mark + 1));
    }
  }

  void read_markdown_row(std::string_view line) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() == 4) read_pair(trim(cells[1]), trim(cells[2]));
  }

  // "( 6) Multiprocessors, (192) CUDA Cores/MP"
  void read_multiprocessors(std::string_view line) {
    const std::size_t end = line.find(") Multiprocessors");
    const std::size_t open = line.rfind('(', end);
    if (end == line.npos || open == line.npos) return;
    read_fact("multiprocessors", line.substr(open + 1, end - open - 1), device_);
  }

  void read_pair(std::string_view label, std::string_view value) {
    const std::string key = label_key(label);
    if (const auto number = device_number(label)) return read_header(*number, value);
    if (key == "device number" || key == "device id" || key == "device") {
      const Result<Count> number = parse_count(value);
      // nvidia-smi -q gives a PCI address by these labels, in hexadecimal.
      if (number && !value.starts_with("0x")) return start(*number);
    }
    if (names_device(key)) {
      const bool sure = key == "product name" || key == "device name";
      const bool process = section_ == "processes";
      if (sure || (!process && is_gpu_name(unquoted(value)))) set_name(unquoted(value));
    } else if (key == "major" || contains(key, "major revision")) {
      major_ = value;
    } else if (major_ && (key == "minor" || contains(key, "minor revision"))) {
      read_fact("compute capability", cat(*major_, '.', value), device_);
    } else if (section_ == "fb memory usage" && key == "total") {
      read_fact("global memory", value, device_);
      device_.attributes[kReservedMemory] = 0;
    } else if (section_ == "fb memory usage" && key == "reserved") {
      if (const Result<Bytes> size = parse_size(value)) device_.attributes[kReservedMemory] = *size;
    } else if (section_ == "mig mode" && key == "current" && value == "Enabled") {
      device_.notes.emplace_back(kMigNote);
    } else {
      read_fact(label, value, device_);
    }
  }

  std::vector<Profile> devices_;
  Profile device_;
  std::string section_;
  std::optional<std::string> major_;
};

// nvidia-smi -q lists each MIG instance, memory and all, before the GPU's own memory.
Lines skip_mig_device(Lines lines) {
  const auto end = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return line.starts_with("Accounting Mode") || line.starts_with("GPU 0");
  });
  return {end, lines.end()};
}

}  // namespace

bool is_gpu_name(std::string_view name) {
  const std::string lowered = lower(name);
  if (name.size() > 80 || contains(name, ":") || contains(lowered, "nvidia-") ||
      contains(lowered, "nvidia_")) {
    return false;
  }
  for (const std::string_view brand : {"nvidia ", "geforce", "tesla ", "quadro", "titan", "tegra",
                                       "grid ", "rtx", "gtx", "jetson", "nvs "}) {
    if (lowered.starts_with(brand)) return true;
  }
  // Some drivers leave the brand out, as in "A100-SXM4-40GB" and "Orin".
  return lowered.size() > 2 &&
         std::any_of(models().begin(), models().end(), [&](const Model& model) {
           const std::string_view key = key_of(model);
           return key.starts_with(lowered) &&
                  (key.size() == lowered.size() || contains(" -", key.substr(lowered.size(), 1)));
         });
}

std::vector<Profile> read_fields(Lines lines) {
  FieldReader reader;
  while (!lines.empty() && !reader.full()) {
    if (lines[0] == "MIG Device") {
      lines = skip_mig_device(lines);
      continue;
    }
    reader.read(lines[0]);
    lines = lines.subspan(1);
  }
  return std::move(reader).finish();
}

}  // namespace gpuprobe::listing
