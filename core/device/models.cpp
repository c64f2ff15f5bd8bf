#include "core/device/models.hpp"

#include <algorithm>
#include <charconv>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

constexpr std::string_view kCatalogText =
#include "catalog.inc"
    ;
constexpr std::string_view kMigProfilesText =
#include "mig_profiles.inc"
    ;

// Hands out the cells of one line from left to right. The tests check every row.
class Cells {
 public:
  explicit Cells(std::string_view line) : rest_(line) {}

  std::string_view text() {
    const std::string_view cell = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(cell.size() + 1, rest_.size()));
    return cell == "-" ? "" : cell;
  }
  Count number(Count unit = 1) { return leading_number(text(), unit); }
  // "8" or "4-8".
  Range range(Count unit = 1) {
    const std::string_view cell = text();
    return {leading_number(cell, unit), leading_number(cell.substr(cell.find('-') + 1), unit)};
  }

  static Count leading_number(std::string_view text, Count unit) {
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return static_cast<Count>(value * static_cast<double>(unit));
  }

 private:
  std::string_view rest_;
};

// The lines below the header, without comments.
std::vector<std::string_view> rows_of(std::string_view table) {
  std::vector<std::string_view> rows = split(table, '\n');
  std::erase_if(rows, [](std::string_view row) { return row.empty() || row.starts_with('#'); });
  rows.erase(rows.begin());
  return rows;
}

// Returns the name of the card's set of MIG profiles.
std::string_view read_card(Cells cells, Model& card) {
  card.name = cells.text();
  card.reported_name = cells.text();
  if (card.reported_name.empty()) card.reported_name = card.name;
  card.also_called = cells.text();
  card.capability = parse_compute_capability(cells.text()).value_or(ComputeCapability{});
  card.multiprocessors = cells.range();
  card.advertised_memory = cells.number(kGiB);
  const std::string_view kind = cells.text();
  card.memory_kind = kind == "ecc"      ? MemoryKind::kEcc
                     : kind == "shared" ? MemoryKind::kShared
                                        : MemoryKind::kPlain;
  card.memory = cells.range(kMiB);
  if (card.memory.high == 0) {
    card.memory = {least_memory(card.advertised_memory, card.capability, card.memory_kind),
                   card.advertised_memory};
  }
  card.reported_memory = cells.number();
  card.clock_mhz = cells.number();
  card.memory_clock_mhz = cells.number();
  card.bus_bits = cells.number();
  card.l2_cache = cells.number(kKiB);
  const std::string_view mig_set = cells.text();
  card.rare = !cells.text().empty();
  card.source = cells.text();
  return mig_set;
}

Model read_mig_instance(Cells cells, const Model& card) {
  const std::string_view profile = cells.text();
  const Bytes size = Cells::leading_number(profile.substr(profile.find('.') + 1), kGiB);
  return {.name = cat(card.name, " MIG ", profile),
          .reported_name = cat(card.reported_name, " MIG ", profile),
          .also_called = card.also_called,
          .capability = card.capability,
          .multiprocessors = cells.range(),
          .advertised_memory = size,
          .memory = {round_down(cells.number(kGiB), kMiB), size},
          .clock_mhz = card.clock_mhz,
          .memory_clock_mhz = card.memory_clock_mhz,
          .source = cells.text()};
}

std::vector<Model> read_models() {
  const std::vector<std::string_view> cards = rows_of(kCatalogText);
  const std::vector<std::string_view> profiles = rows_of(kMigProfilesText);
  std::vector<Model> all;
  std::vector<Model> instances;
  all.reserve(2 * cards.size());
  for (const std::string_view row : cards) {
    const std::string_view mig_set = read_card(Cells(row), all.emplace_back());
    if (mig_set.empty()) continue;
    for (const std::string_view profile : profiles) {
      Cells cells(profile);
      if (cells.text() == mig_set) instances.push_back(read_mig_instance(cells, all.back()));
    }
  }
  std::ranges::move(instances, std::back_inserter(all));
  return all;
}

const char* reference_of(std::string_view source) {
  if (source == "recorded") return "recorded from this card's driver (580, CUDA 13.0)";
  if (source == "listing") return "a device listing that an owner of this card published";
  if (source == "techpowerup") {
    return "TechPowerUp's specification, as copied in github.com/reox007/RightNow-GPU-Database";
  }
  return "model-labelled; no source was found to confirm all of it";
}

}  // namespace

std::span<const Model> models() {
  static const std::vector<Model> all = read_models();
  return all;
}

// These margins are wider than those of every published total. docs/gpus.md lists them.
Bytes least_memory(Bytes size, std::optional<ComputeCapability> capability, MemoryKind kind) {
  const int sm = capability ? capability->sm() : 999;
  if (kind == MemoryKind::kShared) {
    // The firmware and the kernel take their part before CUDA counts the system's RAM.
    return round_down(std::max(size / 100 * 97 - 1536 * kMiB, size / 100 * 78), kMiB);
  }
  if (kind == MemoryKind::kEcc) size -= size / (sm < 35 ? 8 : 16);
  // From Turing on, the driver's firmware lives in the card's memory.
  const Bytes kept = (sm < 75 ? 96 : 448) * kMiB + size / 100;
  return round_down(std::max(size - kept, size / 2), kMiB);
}

Profile profile_of(const Model& model) {
  Profile profile{
      .name = model.name,
      .compute_capability = model.capability,
      .source = Source::kCatalog,
      .multiprocessors = model.multiprocessors.low,
      .global_memory = model.reported_memory > 0 ? model.reported_memory : model.memory.low,
      // Every listing from Fermi to Blackwell gives 512.
      .texture_alignment = 512,
      .integrated = model.memory_kind == MemoryKind::kShared,
      .reference = reference_of(model.source),
      .memory_range = model.memory};
  if (!model.multiprocessors.exact()) profile.multiprocessor_range = model.multiprocessors;
  if (model.reported_name != model.name) profile.reported_name = model.reported_name;
  if (model.source == "recorded") profile.texture_pitch_alignment = 32;
  if (model.l2_cache > 0) profile.l2_cache = model.l2_cache;
  if (model.clock_mhz > 0) profile.attributes[kCoreClock] = model.clock_mhz * 1000;
  if (model.memory_clock_mhz > 0) profile.attributes[kMemoryClock] = model.memory_clock_mhz * 1000;
  if (model.bus_bits > 0) profile.attributes[kMemoryBusBits] = model.bus_bits;
  fill_from_architecture(profile);
  return profile;
}

}  // namespace gpuprobe
