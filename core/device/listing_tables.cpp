#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing.hpp"
#include "core/device/listing_parts.hpp"

namespace gpuprobe::listing {
namespace {

std::vector<std::string> cell_words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// "0  NVIDIA GeForce GTX 1050 Ti  Off", beside a PCI address.
std::optional<Profile> read_first_row(std::string_view cell, std::string_view address) {
  std::vector<std::string> words = cell_words(cell);
  if (words.size() < 2 || !(contains(address, ":") || trim(address).starts_with("N/A"))) return {};
  const Result<Count> index = parse_count(words[0]);
  if (!index) return std::nullopt;
  if (contains(" On Off WDDM TCC MCDM N/A ", cat(' ', words.back(), ' '))) words.pop_back();
  return Profile{.name = join(std::span(words).subspan(1), " "), .index = *index};
}

void read_banner(std::string_view line, Profile& versions) {
  for (const std::string_view label : {"Driver Version", "CUDA Version"}) {
    const std::size_t at = line.find(cat(label, ':'));
    if (at != line.npos) read_fact(label, line.substr(at + label.size() + 1), versions);
  }
}

void read_total_memory(std::string_view value, Profile& device) {
  read_fact("global memory (MiB)", value, device);
  if (device.global_memory) device.attributes[kReservedMemory] = 0;
}

char separator_of(std::string_view header) {
  const std::size_t at = header.find_first_of(",;\t");
  return at == header.npos ? ',' : header[at];
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells = split(line, separator);
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
  }
  return cells;
}

bool is_csv_header(std::span<const std::string_view> cells) {
  const auto is_field = [](std::string_view cell) {
    const std::string key = label_key(cell);
    return key == "name" || key == "gpu name" || key == "memory total" || key == "compute cap";
  };
  const auto is_prose = [](std::string_view cell) {
    return contains(cell, "=") || contains(cell, ":");
  };
  return std::any_of(cells.begin(), cells.end(), is_field) &&
         std::none_of(cells.begin(), cells.end(), is_prose);
}

Profile read_csv_row(std::span<const std::string_view> header,
                     std::span<const std::string_view> cells) {
  Profile device;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string key = label_key(header[i]);
    if (key == "index") {
      if (const Result<Count> index = parse_count(cells[i])) device.index = *index;
    } else if (key == "name" || key == "gpu name") {
      device.name = cells[i];
    } else if (key == "memory total") {
      read_total_memory(cells[i], device);
    } else if (key == "mig mode current" && cells[i] == "Enabled") {
      device.notes.emplace_back(kMigNote);
    } else {
      read_fact(header[i], cells[i], device);
    }
  }
  return device;
}

// With --format=csv,noheader only the values tell the columns apart.
std::optional<Profile> read_bare_row(std::span<const std::string_view> cells) {
  Profile device;
  int sizes = 0;
  for (const std::string_view cell : cells) {
    if (cell.ends_with(" MiB")) {
      ++sizes;
      read_total_memory(cell, device);
    } else if (parse_compute_capability(cell)) {
      read_fact("compute cap", cell, device);
    } else if (cells.size() > 1 && device.name.empty() && contains(cell, " ") &&
               is_gpu_name(cell)) {
      device.name = cell;
    } else if (cell.empty() || !(is_digit(cell[0]) || cell.starts_with("GPU-"))) {
      return std::nullopt;
    }
  }
  if (device.name.empty() || sizes > 1 || (sizes == 0 && !device.compute_capability)) return {};
  return device;
}

}  // namespace

std::vector<Profile> read_smi_table(Lines lines) {
  std::vector<Profile> devices;
  Profile versions;
  int rows_since_name = kMostListedDevices;
  for (std::string_view line : lines) {
    if (!line.starts_with('|') || devices.size() > kMostListedDevices) continue;
    if (contains(line, "NVIDIA-SMI")) read_banner(line, versions);
    const std::vector<std::string_view> cells = split(line.substr(1), '|');
    ++rows_since_name;
    if (cells.size() < 2) continue;
    if (std::optional<Profile> device = read_first_row(cells[0], cells[1])) {
      device->driver_version = versions.driver_version;
      device->cuda_version = versions.cuda_version;
      devices.push_back(std::move(*device));
      rows_since_name = 0;
    } else if (rows_since_name == 1 && contains(cells[1], "/") && contains(cells[1], "B")) {
      // "2MiB / 4096MiB". The unit after the total shows that it was not cut short.
      const std::string_view total = trim(cells[1].substr(cells[1].find('/') + 1));
      if (total.ends_with('B')) read_total_memory(total, devices.back());
    } else if (rows_since_name == 2 && contains(line, "Enabled")) {
      devices.back().notes.emplace_back(kMigNote);
    }
  }
  return devices;
}

std::vector<Profile> read_smi_csv(Lines lines) {
  std::vector<Profile> devices;
  std::vector<std::string_view> header;
  char separator = ',';
  for (const std::string_view line : lines) {
    if (devices.size() > kMostListedDevices) break;
    if (auto cells = cells_of(line, separator_of(line)); is_csv_header(cells)) {
      header = std::move(cells);
      separator = separator_of(line);
      continue;
    }
    const std::vector<std::string_view> cells = cells_of(line, separator);
    if (std::all_of(cells.begin(), cells.end(), [](auto cell) { return cell.empty(); })) continue;
    Profile row = cells.size() == header.size() ? read_csv_row(header, cells) : Profile{};
    if (row.compute_capability || row.global_memory || is_gpu_name(row.name)) {
      devices.push_back(std::move(row));
    } else if (std::optional<Profile> device = read_bare_row(cells)) {
      devices.push_back(std::move(*device));
    } else {
      header.clear();
    }
  }
  return devices;
}

}  // namespace gpuprobe::listing
