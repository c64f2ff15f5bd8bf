#include <algorithm>
#include <functional>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing_parts.hpp"
#include "core/device/merge.hpp"
#include "core/device/models.hpp"
#include "core/device/ranges.hpp"
#include "core/device/uncatalogued.hpp"
#include "core/kernel/toolkit.hpp"

namespace gpuprobe::listing {
namespace {

constexpr Bytes kLeastMemory = 64 * kMiB;

template <class T>
void set_aside(Profile& device, const Fact& fact, std::optional<T>& field, std::string_view why) {
  device.notes.push_back(cat(fact.name, ": the listing's ", fact_text(device, fact).value(),
                             " was set aside, since ", why));
  field.reset();
}

void drop_impossible(Profile& device) {
  for (const Fact& fact : facts()) {
    const auto drop = [&](auto member) {
      Profile alone;
      alone.*member = device.*member;
      const Bytes alignment = alone.texture_alignment.value_or(256);
      if (validate(alone) && alone.global_memory.value_or(kLeastMemory) >= kLeastMemory &&
          alignment >= 256 && (alignment & (alignment - 1)) == 0) {
        return;
      }
      set_aside(device, fact, device.*member, "no GPU has that");
    };
    std::visit(drop, fact.member);
  }
  if (!device.global_memory) device.memory_range.reset();
}

// Every card of an architecture has the same limits, so another figure is a cut line or a wrong
// label: a popular book's listing calls the limits of a block "per MP".
void drop_contradictions(Profile& device) {
  const Architecture* architecture = find_architecture(device.compute_capability);
  if (architecture == nullptr) return;
  const Profile known = profile_of(*architecture);
  for (const Fact& fact : facts()) {
    const std::optional<std::string> said = fact_text(device, fact);
    const std::optional<std::string> expected = fact_text(known, fact);
    if (!said || !expected || said == expected || fact.name == "cooperative_launch") continue;
    const auto* count = std::get_if<Fact::Member<Count>>(&fact.member);
    // A lower limit for a block is harmless to believe.
    if (count != nullptr && device.**count < known.**count && fact.name.ends_with("per_block") &&
        !expected->starts_with(*said) && device.**count >= 256) {
      continue;
    }
    const std::string why =
        cat("compute capability ", to_text(architecture->capability), " has ", *expected);
    std::visit([&](auto member) { set_aside(device, fact, device.*member, why); }, fact.member);
  }
}

using Cards = std::vector<Profile>;

// Keeps the cards that pass, unless none does. Returns whether any did.
bool narrow(Cards& cards, auto passes) {
  if (std::ranges::none_of(cards, passes)) return false;
  std::erase_if(cards, std::not_fn(passes));
  return true;
}

// The catalog's cards that the name can mean. A typed name is replaced by the catalog's.
Cards cards_named(Listed& card) {
  Profile& device = card.gpu;
  const std::string lowered = lower(device.name);
  // A person who writes "NVIDIA H100" means any of them, and not the one that has no more name.
  const bool as_the_driver_spells = card.from_tool || device.uuid || device.name.ends_with("...") ||
                                    lowered.starts_with("nvidia geforce ");
  Cards cards = as_the_driver_spells ? cards_reported_as(device.name) : Cards{};
  if (device.name.ends_with("...")) {
    // nvidia-smi cuts only a name that is longer than what it prints, dots included.
    const std::size_t printed = model_key(device.name).size();
    if (device.memory_range) {
      narrow(cards, [&](auto& known) { return model_key(reported_name(known)).size() > printed; });
    }
    const bool shows_a_number = std::ranges::any_of(device.name, is_digit);
    if (!shows_a_number && !cards.empty() && !any_of_variants(cards).compute_capability) return {};
    return cards;
  }
  if (!cards.empty()) return cards;
  if (Result<Cards> variants = find_variants(device.name)) {
    cards = *std::move(variants);
  } else if (!card.from_tool) {
    cards = variants_named_in(device.name);
  }
  return cards;
}

// A size that a person types is the one on the box. It chooses the variant, whose range is taken.
void take_typed_size(Profile& device, Cards& cards) {
  const Bytes size = device.global_memory.value_or(0);
  if (size == 0) return;
  const auto holds_it = [&](const Profile& known) {
    return size <= known.memory_range.value().high;
  };
  if (size % kGiB == 0) {
    // "RTX 3060" with 6 GB is the laptop's.
    if (Result<Cards> sized = find_variants(cat(device.name, ' ', size / kGiB, "gb"))) {
      cards = *std::move(sized);
      device.global_memory.reset();
      return;
    }
    device.memory_range = {least_memory(size, device.compute_capability, MemoryKind::kEcc), size};
  }
  if (cards.empty() || std::ranges::any_of(cards, holds_it)) return;
  // Only a tool is believed about a card with extra memory. A typed figure is likely the host's.
  set_aside(device, fact_named("global_memory"), device.global_memory, "this model has less");
  device.memory_range.reset();
}

// Narrows the range below nvidia-smi's total, by what the architecture and the model are known for.
void narrow_board_memory(Profile& device, const std::optional<Range>& of_model) {
  if (device.attributes.contains(kReservedMemory)) {
    // nvidia-smi -q says what the driver keeps.
    device.memory_range.reset();
    return;
  }
  Range& range = device.memory_range.value();
  range.low = least_memory(range.high, device.compute_capability);
  if (of_model && of_model->low <= range.high) range.low = std::max(range.low, of_model->low);
  device.attributes[kReservedMemory] = range.high - range.low;
}

// Fills in what all the variants that the listing could describe agree on.
void fill_from_catalog(Listed& card) {
  Profile& device = card.gpu;
  const bool has_board_memory = device.memory_range.has_value();
  Cards cards = cards_named(card);
  if (!card.from_tool) take_typed_size(device, cards);
  if (card.typed) {
    const Cards typed = variants_named_in(card.typed->name);
    narrow(cards,
           [&](auto& known) { return std::ranges::count(typed, known.name, &Profile::name); });
    if (cards.empty() && device.name.ends_with("...")) cards = typed;
  }
  const auto agrees = [&](const Profile& known) {
    return !device.compute_capability || device.compute_capability == known.compute_capability;
  };
  if (!narrow(cards, agrees)) cards.clear();
  const Count count = device.multiprocessors.value_or(0);
  narrow(cards, [&](auto& known) {
    return count >= multiprocessors_of(known).value().low &&
           count <= multiprocessors_of(known).value().high;
  });
  const Bytes total = device.global_memory.value_or(0);
  const bool size_is_known = total == 0 || narrow(cards, [&](auto& known) {
                               return total >= known.memory_range.value().low / 100 * 97 &&
                                      total <= known.memory_range.value().high;
                             });
  std::optional<Profile> known =
      cards.empty() ? uncatalogued_card(device.name) : std::optional(any_of_variants(cards));
  if (known && agrees(*known)) {
    // A card of another size may be another model in other ways too.
    if (!size_is_known) known->multiprocessors = known->l2_cache = std::nullopt;
    if (!card.from_tool && !cards.empty() && !same_name(device.name, reported_name(*known))) {
      device.name = known->name;
      device.reported_name = known->reported_name;
    }
    fill_gaps(device, *known);
    if (size_is_known) device.attributes.merge(known->attributes);
  }
  if (card.typed) fill_gaps(device, {.compute_capability = card.typed->compute_capability});
  std::erase_if(device.sources, [](auto& entry) { return entry.second == Source::kImported; });
  if (has_board_memory) {
    narrow_board_memory(device, known && size_is_known ? known->memory_range : std::nullopt);
  }
}

void fill_driver(Profile& device, const Driver& driver) {
  if (!device.driver_version) device.driver_version = driver.version;
  if (!device.cuda_version && device.driver_version == driver.version) {
    device.cuda_version = driver.cuda_version;
  }
  if (!device.cuda_version && device.driver_version) {
    device.cuda_version = cuda_of_driver(*device.driver_version);
  }
}

// Takes the card's architecture and driver, but none of its totals.
Profile as_mig_instance(Profile instance, const Profile& card) {
  const std::string profile = instance.name.empty() ? "instance" : instance.name;
  instance.name = cat(reported_name(card), " MIG ", profile);
  instance.compute_capability = card.compute_capability;
  if (card.sources.contains("compute_capability")) {
    instance.sources["compute_capability"] = Source::kCatalog;
  }
  instance.driver_version = card.driver_version;
  instance.cuda_version = card.cuda_version;
  drop_impossible(instance);
  const Result<Profile> listed = find_model(instance.name);
  if (const auto known = listed ? std::optional(*listed) : uncatalogued_card(instance.name)) {
    fill_gaps(instance, *known);
  }
  fill_from_architecture(instance);
  return instance;
}

void forget_totals(Profile& device) {
  device.global_memory = device.multiprocessors = device.l2_cache = std::nullopt;
  device.memory_range = device.multiprocessor_range = std::nullopt;
  for (const char* fact : {"global_memory", "multiprocessors", "l2_cache"})
    device.sources.erase(fact);
  device.notes.emplace_back(
      "MIG is on, so a program's memory and multiprocessors are unknown; ask for the output of "
      "`nvidia-smi -L`");
}

}  // namespace

std::vector<Profile> complete(Listed card, const Driver& driver) {
  Profile& device = card.gpu;
  drop_impossible(device);
  fill_from_catalog(card);
  fill_driver(device, driver);
  std::vector<Profile> instances;
  for (Profile& instance : card.mig_instances) {
    instances.push_back(as_mig_instance(std::move(instance), device));
  }
  if (!instances.empty()) return instances;
  if (card.in_mig_mode) forget_totals(device);
  drop_contradictions(device);
  fill_from_architecture(device);
  if (device.compute_capability && device.compute_capability->major < 7) {
    // The opt-in came with 7.0, so this holds for cards older than the table too.
    fill_gaps(device,
              {.source = Source::kArchitecture, .shared_per_block_optin = device.shared_per_block});
  }
  if (device.name.empty()) {
    device.name = "unnamed GPU";
    device.notes.emplace_back("the listing does not give the GPU's name");
  }
  if (!device.compute_capability) {
    device.notes.emplace_back(
        "the compute capability is missing, so most limits are unknown; ask for the output of "
        "`nvidia-smi --query-gpu=name,compute_cap,memory.total --format=csv`");
  } else if (find_architecture(device.compute_capability) == nullptr) {
    device.notes.push_back(cat("compute capability ", to_text(*device.compute_capability),
                               " is not in the architecture table, so only the listed limits are "
                               "known"));
  }
  return {std::move(device)};
}

}  // namespace gpuprobe::listing
