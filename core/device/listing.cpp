#include "core/device/listing.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing_parts.hpp"
#include "core/device/merge.hpp"

namespace gpuprobe {
namespace {

using listing::contains;
using listing::Listed;

// `nvidia-smi -L` names the instances, and the table and -q give their figures.
void merge_instances(std::vector<Profile>& instances, std::vector<Profile> others) {
  if (others.size() > instances.size()) std::swap(instances, others);
  if (others.size() != instances.size()) return;
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (instances[i].name.empty()) instances[i].name = others[i].name;
    instances[i] = merged(std::move(instances[i]), others[i]);
  }
}

// A report often shows one card twice, from two tools. Where they differ, `cards` wins.
void merge_into(std::vector<Listed>& cards, std::vector<Listed> more) {
  std::vector<bool> matched(cards.size());
  for (Listed& other : more) {
    std::size_t i = 0;
    while (i < matched.size() && (matched[i] || !same_card(cards[i].gpu, other.gpu))) ++i;
    if (i == matched.size()) {
      cards.push_back(std::move(other));
      continue;
    }
    matched[i] = true;
    cards[i].gpu = merged(std::move(cards[i].gpu), other.gpu);
    cards[i].in_mig_mode |= other.in_mig_mode;
    merge_instances(cards[i].mig_instances, std::move(other.mig_instances));
  }
}

// The names that a driver may give the card that a person calls `typed`.
std::vector<std::string> meanings_of(const std::string& typed) {
  std::vector<std::string> keys{model_key(typed)};
  for (const Profile& variant : variants_named_in(typed)) {
    keys.push_back(model_key(reported_name(variant)));
  }
  return keys;
}

bool is_among(const Listed& card, std::span<const std::string> meanings) {
  const std::string key = model_key(card.gpu.name);
  return std::ranges::any_of(meanings, [&](auto& meaning) { return same_key(meaning, key); });
}

// Adds lines that have no device number, which a person may have typed, to what the tools showed.
void merge_unnumbered(std::vector<Listed>& cards, std::vector<Listed> unnumbered) {
  const std::size_t from_tools = cards.size();
  for (Listed& other : unnumbered) {
    const auto tools_end = cards.begin() + static_cast<std::ptrdiff_t>(from_tools);
    const std::vector<std::string> meanings = meanings_of(other.gpu.name);
    const auto card = std::find_if(
        cards.begin(), tools_end, [&](const Listed& listed) { return is_among(listed, meanings); });
    if (card == tools_end) {
      // A name in prose is no further card, since the tools list all that the machine has.
      if (other.from_tool || from_tools == 0) cards.push_back(std::move(other));
    } else if (other.from_tool) {
      card->gpu = merged(std::move(card->gpu), other.gpu);
    } else {
      card->typed = std::move(other.gpu);
    }
  }
}

std::vector<Listed> read_csv(std::string_view text, listing::Lines lines) {
  std::vector<Listed> rows = listing::read_smi_csv(lines);
  if (!rows.empty() && rows[0].gpu.index) return rows;
  // A first cell such as "0" or "12288 MiB" looks like a line number.
  std::vector<Listed> numbered = listing::read_smi_csv(listing::lines_of(text, true));
  const bool better =
      rows.empty() ||
      (numbered.size() == rows.size() &&
       (numbered[0].gpu.index || (numbered[0].gpu.global_memory && !rows[0].gpu.global_memory)));
  return better ? numbered : rows;
}

std::vector<Listed> read_cards(std::string_view text, listing::Lines lines) {
  std::vector<Listed> cards;
  std::vector<Listed> only_named;
  std::vector<Listed> unnumbered;
  for (Listed& card : listing::read_fields(lines)) {
    const bool numbered = card.gpu.index || card.gpu.memory_range || !card.gpu.attributes.empty();
    (!numbered ? unnumbered : card.from_tool ? cards : only_named).push_back(std::move(card));
  }
  merge_into(cards, read_csv(text, lines));
  merge_into(cards, listing::read_smi_table(lines));
  // `nvidia-smi -L` spells a name as the other tools do. A person who writes "GPU 0:" may not.
  const auto is_shown = [&](const Listed& named) {
    const auto card = std::ranges::find_if(
        cards, [&](const Listed& shown) { return shown.gpu.index == named.gpu.index; });
    return !named.gpu.uuid && card != cards.end() && !same_name(named.gpu.name, card->gpu.name) &&
           is_among(*card, meanings_of(named.gpu.name));
  };
  std::erase_if(only_named, is_shown);
  merge_into(cards, std::move(only_named));
  merge_unnumbered(cards, std::move(unnumbered));
  return cards;
}

// A name alone counts as a card only in a report that describes none.
void drop_mentions(std::vector<Listed>& cards) {
  const auto is_mention = [](const Listed& card) {
    return !card.from_tool && !card.gpu.index && !card.gpu.compute_capability;
  };
  if (!std::ranges::all_of(cards, is_mention)) std::erase_if(cards, is_mention);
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
  const std::string plain = listing::without_markup(text);
  const std::vector<std::string_view> lines = listing::lines_of(plain, false);
  std::vector<Listed> cards = read_cards(plain, lines);
  drop_mentions(cards);
  if (cards.empty()) return nothing_found(plain);
  const listing::Driver driver = listing::read_driver(lines);
  std::vector<Profile> devices;
  for (Listed& card : cards) {
    if (cards.size() > kMostListedDevices || devices.size() > kMostListedDevices) break;
    std::ranges::move(listing::complete(std::move(card), driver), std::back_inserter(devices));
  }
  if (std::max(cards.size(), devices.size()) > kMostListedDevices) {
    return too_large("a listing may have at most ", kMostListedDevices, " devices");
  }
  return devices;
}

}  // namespace gpuprobe
