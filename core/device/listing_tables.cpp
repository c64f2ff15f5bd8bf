#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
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

// "0  7  0  0 | 13MiB / 4864MiB | 14  0": a GPU's index and three ids, the memory, and the SMs.
void read_mig_row(std::span<const std::string_view> cells, std::vector<Listed>& cards) {
  const std::vector<Count> ids = integers_in(cells[0]);
  if (ids.size() != 4 || cells.size() < 3 || !contains(cells[1], "/")) return;
  const auto card = std::find_if(cards.rbegin(), cards.rend(),
                                 [&](const Listed& listed) { return listed.gpu.index == ids[0]; });
  if (card == cards.rend() || card->mig_instances.size() > kMostListedDevices) return;
  card->in_mig_mode = true;
  Profile& instance = card->mig_instances.emplace_back();
  read_fact("global memory", cells[1].substr(cells[1].find('/') + 1), instance);
  read_fact("multiprocessors", trim(cells[2]).substr(0, trim(cells[2]).find(' ')), instance);
}

char separator_of(std::string_view header) {
  const std::size_t at = header.find_first_of(",;\t");
  return at == header.npos ? ',' : header[at];
}

// A spreadsheet quotes a cell that holds the separator.
std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  for (bool more = true; more;) {
    const std::size_t first = line.find_first_not_of(' ');
    const bool opens = first != line.npos && line[first] == '"';
    const std::size_t closing = opens ? line.find('"', first + 1) : line.npos;
    const std::size_t end = line.find(separator, closing == line.npos ? 0 : closing);
    std::string_view cell = trim(line.substr(0, end));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    more = end != line.npos;
    if (more) line.remove_prefix(end + 1);
  }
  return cells;
}

// A quoted cell may hold line breaks too. Takes the lines that complete such a row from `rest`.
std::string whole_row(std::string_view line, Lines& rest, char separator, std::size_t columns) {
  constexpr std::size_t kMostLinesOfARow = 50;
  const auto is_open = [](std::string_view row) { return std::ranges::count(row, '"') % 2 == 1; };
  std::string row(line);
  std::size_t taken = 0;
  while (taken < std::min(rest.size(), kMostLinesOfARow) && is_open(row))
    row += cat(' ', rest[taken++]);
  if (taken == 0 || is_open(row) || cells_of(row, separator).size() != columns)
    return std::string(line);
  rest = rest.subspan(taken);
  return row;
}

// Makes one cell again of each size that a thousands separator split, as in "4,096 MiB".
std::vector<std::string_view> with_sizes_joined(std::span<const std::string_view> cells) {
  std::vector<std::string_view> joined;
  for (const std::string_view cell : cells) {
    const std::string_view before = joined.empty() ? "" : joined.back();
    const bool splits =
        !before.empty() && before.size() <= 3 && before[0] != '0' &&
        std::ranges::all_of(before, is_digit) && before.data() + before.size() + 1 == cell.data() &&
        cell.substr(0, cell.find_first_not_of("0123456789")).size() == 3 && !contains(cell, ".");
    if (splits) joined.pop_back();
    joined.push_back(splits ? std::string_view(before.data(), cell.data() + cell.size()) : cell);
  }
  return joined;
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

Listed read_csv_row(std::span<const std::string_view> header,
                    std::span<const std::string_view> cells) {
  Listed card{.from_tool = true};
  Profile& device = card.gpu;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string key = label_key(header[i]);
    if (key == "index") {
      // A spreadsheet may save it as "1.0" or "1,00".
      const std::string_view whole = cells[i].substr(0, cells[i].find_first_of(".,"));
      if (const Result<Count> index = parse_count(whole)) device.index = *index;
    } else if (key == "name" || key == "gpu name") {
      device.name = cells[i];
    } else if (key == "memory total") {
      read_board_memory(cells[i], device);
    } else if (key == "mig mode current" && cells[i] == "Enabled") {
      card.in_mig_mode = true;
    } else if (key == "driver version") {
      device.driver_version = driver_version_in(cells[i]);
    } else {
      read_fact(header[i], cells[i], device);
    }
  }
  return card;
}

// With --format=csv,noheader only the values tell the columns apart.
std::optional<Profile> read_bare_row(std::span<const std::string_view> cells) {
  Profile device;
  int sizes = 0;
  for (const std::string_view cell : cells) {
    if (cell.ends_with(" MiB")) {
      ++sizes;
      read_board_memory(cell, device);
    } else if (parse_compute_capability(cell)) {
      read_fact("compute cap", cell, device);
    } else if (cells.size() > 1 && device.name.empty() && contains(cell, " ") &&
               is_gpu_name(cell)) {
      device.name = cell;
    } else if (contains(cell, ".") && driver_version_in(cell) == cell) {
      device.driver_version = cell;
    } else if (cell.empty() || !(is_digit(cell[0]) || cell.starts_with("GPU-"))) {
      return std::nullopt;
    }
  }
  if (device.name.empty() || sizes > 1 ||
      (sizes == 0 && !device.compute_capability && !device.driver_version))
    return {};
  return device;
}

}  // namespace

std::vector<Listed> read_smi_table(Lines lines) {
  std::vector<Listed> cards;
  Driver driver;
  bool in_mig_devices = false;
  int rows_since_name = kMostListedDevices;
  for (std::string_view line : lines) {
    if (!line.starts_with('|') || cards.size() > kMostListedDevices) continue;
    if (contains(line, "NVIDIA-SMI")) driver = read_banner(line);
    if (contains(line, "NVIDIA-SMI") || contains(line, "Processes:")) in_mig_devices = false;
    if (contains(line, "MIG devices:")) in_mig_devices = true;
    const std::vector<std::string_view> cells = split(line.substr(1), '|');
    ++rows_since_name;
    if (cells.size() < 2) continue;
    if (std::optional<Profile> device = read_first_row(cells[0], cells[1])) {
      device->driver_version = driver.version;
      device->cuda_version = driver.cuda_version;
      cards.push_back({.gpu = *std::move(device), .from_tool = true});
      rows_since_name = 0;
    } else if (in_mig_devices) {
      read_mig_row(cells, cards);
    } else if (rows_since_name == 1 && contains(cells[1], "/") && contains(cells[1], "B")) {
      // "2MiB / 4096MiB". The unit after the total shows that it was not cut short.
      const std::string_view total = trim(cells[1].substr(cells[1].find('/') + 1));
      if (total.ends_with('B')) read_board_memory(total, cards.back().gpu);
    } else if (rows_since_name == 2 && contains(line, "Enabled")) {
      cards.back().in_mig_mode = true;
    }
  }
  return cards;
}

std::vector<Listed> read_smi_csv(Lines lines) {
  std::vector<Listed> cards;
  std::vector<std::string_view> header;
  char separator = ',';
  while (!lines.empty() && cards.size() <= kMostListedDevices) {
    const std::string_view line = lines.front();
    lines = lines.subspan(1);
    if (auto cells = cells_of(line, separator_of(line)); is_csv_header(cells)) {
      header = std::move(cells);
      separator = separator_of(line);
      continue;
    }
    const std::string text =
        header.empty() ? std::string(line) : whole_row(line, lines, separator, header.size());
    std::vector<std::string_view> cells = cells_of(text, separator);
    if (std::all_of(cells.begin(), cells.end(), [](auto cell) { return cell.empty(); })) continue;
    if (separator == ',' && cells.size() > header.size()) cells = with_sizes_joined(cells);
    Listed row = cells.size() == header.size() ? read_csv_row(header, cells) : Listed{};
    if (row.gpu.compute_capability || row.gpu.global_memory || is_gpu_name(row.gpu.name)) {
      cards.push_back(std::move(row));
    } else if (std::optional<Profile> device = read_bare_row(cells)) {
      cards.push_back({.gpu = *std::move(device), .from_tool = true});
    } else {
      header.clear();
    }
  }
  return cards;
}

}  // namespace gpuprobe::listing
