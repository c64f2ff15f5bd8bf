#include <algorithm>
#include <utility>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing.hpp"
#include "core/device/listing_parts.hpp"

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

// Nobody types these by hand.
bool has_limits(const Profile& gpu) {
  return gpu.multiprocessors || gpu.shared_per_block || gpu.max_threads_per_block || gpu.warp_size;
}

class FieldReader {
 public:
  void read(std::string_view line) {
    if (line.starts_with('|')) return read_markdown_row(line);
    if (contains(line, "_CudaDeviceProperties(")) return read_torch(line);
    if (line.starts_with("deviceQuery,") || line.starts_with("Result = ")) return close();
    const bool bus_id = line.starts_with("GPU 0") && std::count(line.begin(), line.end(), ':') == 2;
    if (bus_id && line.find(' ', 4) == line.npos) return start(std::nullopt);
    if (read_mig_line(line)) return;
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

  bool full() const { return cards_.size() > kMostListedDevices; }

  std::vector<Listed> finish() && {
    close();
    return std::move(cards_);
  }

 private:
  // Ends the current card. What was read without any sign of a GPU was about something else.
  void close() {
    Listed card = std::exchange(card_, {});
    Profile& gpu = card.gpu;
    const bool from_smi = gpu.memory_range || gpu.attributes.contains(kReservedMemory);
    const bool measured = gpu.compute_capability || gpu.global_memory;
    card.from_tool = from_smi || (has_limits(gpu) && (measured || gpu.index)) ||
                     (gpu.index && gpu.compute_capability);
    // A typed "Total memory: 16 GB" is as likely the host's.
    if (std::exchange(memory_may_be_the_hosts_, false) && !card.from_tool &&
        gpu.global_memory.value_or(0) % kGiB == 0) {
      gpu.global_memory.reset();
    }
    in_mig_device_ = false;
    if (!std::exchange(has_gpu_name_, false) && !card.from_tool && !gpu.compute_capability) return;
    if (gpu.cuda_version) driver_.cuda_version = gpu.cuda_version;
    gpu.cuda_version = driver_.cuda_version;
    gpu.driver_version = driver_.version;
    cards_.push_back(std::move(card));
  }

  // Drops what came before the card, such as the host's memory. The driver's version is kept.
  void begin_card() {
    if (device_.cuda_version) driver_.cuda_version = device_.cuda_version;
    close();
  }

  // Home-made listings repeat one device's number above each section.
  void start(std::optional<Count> number) {
    if (!number || number != device_.index) begin_card();
    device_.index = number;
    major_.reset();
  }

  void read_name(std::string_view key, std::string_view name) {
    if (section_ == "processes") return;
    // A computer has these labels too. Other facts must show that an unknown name is a GPU's.
    const bool may_be_a_new_card = (key == "product name" || key == "device name") &&
                                   (device_.name.empty() || has_limits(device_));
    const bool label_says_gpu =
        contains(key, "gpu") || contains(key, "graphics") || contains(key, "video");
    const bool is_a_gpus =
        is_gpu_name(name) || (label_says_gpu && !variants_named_in(name).empty());
    if (!may_be_a_new_card && !is_a_gpus) return;
    if (!device_.name.empty() || (!device_.index && !device_.compute_capability)) begin_card();
    device_.name = name;
    has_gpu_name_ = is_a_gpus;
  }

  // nvidia-smi -L gives "MIG 1g.5gb Device 0: (UUID: MIG-...)". -q gives a "MIG Device" section for
  // each instance, before the card's own memory.
  bool read_mig_line(std::string_view line) {
    const bool listed =
        line.starts_with("MIG ") && contains(line, "gb") && contains(line, "Device");
    if (line.starts_with("Accounting Mode")) in_mig_device_ = false;
    if (!listed && line != "MIG Device" && !in_mig_device_) return false;
    std::vector<Profile>& instances = card_.mig_instances;
    if (instances.size() > kMostListedDevices) return true;
    card_.in_mig_mode = true;
    const std::size_t mark = line.find(':');
    if (listed) {
      const std::string_view profile = trim(line.substr(4));
      Profile& instance =
          instances.emplace_back(Profile{.name = cat(profile.substr(0, profile.find(' ')))});
      const std::string_view uuid = line.substr(line.rfind(' ') + 1);
      read_fact("uuid", uuid.substr(0, uuid.find(')')), instance);
    } else if (line == "MIG Device") {
      in_mig_device_ = true;
      instances.emplace_back();
    } else if (mark != line.npos) {
      const std::string key = label_key(line.substr(0, mark));
      read_fact(key == "total" ? "global memory" : key, line.substr(mark + 1), instances.back());
    }
    return true;
  }

  // Device 0: "Tesla K80"; GPU 0: NVIDIA A10 (UUID: GPU-...); Device 0: Orin, compute
  // capability 8.7
  void read_header(Count number, std::string_view value) {
    const bool quotes = value.starts_with('"');
    const std::size_t end = std::min({value.find(" (UUID"), value.find(','), value.find(" with ")});
    const std::string_view name = unquoted(quotes ? value : value.substr(0, end));
    if (value.empty()) return start(number);
    if (!quotes && !is_gpu_name(name) && variants_named_in(name).empty()) return;
    if (!device_.name.empty()) begin_card();
    start(number);
    has_gpu_name_ = true;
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
    const std::string previous_key = std::exchange(previous_key_, key);
    if (key == "gpu models and configuration" && value.starts_with("GPU ")) {
      read(value);
    } else if (names_device(key)) {
      read_name(key, unquoted(value));
    } else if (key == "major" || contains(key, "major revision")) {
      major_ = value;
    } else if (major_ && (key == "minor" || contains(key, "minor revision"))) {
      read_fact("compute capability", cat(*major_, '.', value), device_);
    } else if (key == "driver version") {
      unconfirmed_driver_ = {.version = driver_version_in(value)};
    } else if (key == "cuda version" && previous_key == "driver version") {
      unconfirmed_driver_.cuda_version = cuda_version_in(value);
    } else if (key == "attached gpus") {
      // Only nvidia-smi -q has this line. A CUDA version that a person types is the toolkit's.
      close();
      driver_ = unconfirmed_driver_;
    } else if (section_ == "fb memory usage" && key == "total") {
      read_board_memory(value, device_);
    } else if (section_ == "fb memory usage" && key == "reserved") {
      if (const Result<Bytes> size = parse_size(value)) device_.attributes[kReservedMemory] = *size;
    } else if (section_ == "mig mode" && key == "current" && value == "Enabled") {
      card_.in_mig_mode = true;
    } else if (key != "l2 cache" || !previous_key.starts_with("l1")) {
      // lscpu gives the processor's L2 cache by the same label, after its L1.
      const bool had_memory = device_.global_memory.has_value();
      read_fact(label, value, device_);
      if (!had_memory && device_.global_memory) {
        memory_may_be_the_hosts_ = key == "total memory" || key.starts_with("memory ");
      }
    }
  }

  std::vector<Listed> cards_;
  Listed card_;
  Profile& device_ = card_.gpu;
  // nvidia-smi -q and old deviceQuerys give the driver once, for all cards.
  Driver driver_;
  Driver unconfirmed_driver_;
  std::string section_;
  std::string previous_key_;
  std::optional<std::string> major_;
  bool has_gpu_name_ = false;
  bool memory_may_be_the_hosts_ = false;
  bool in_mig_device_ = false;
};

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
  const bool has_number = std::ranges::any_of(name, is_digit);
  if (!has_number) return lowered == "orin" || lowered == "xavier";
  return name.size() > 2 && !is_digit(name[0]) && could_name_a_card(name);
}

std::vector<Listed> read_fields(Lines lines) {
  FieldReader reader;
  for (const std::string_view line : lines) {
    if (!reader.full()) reader.read(line);
  }
  return std::move(reader).finish();
}

}  // namespace gpuprobe::listing
