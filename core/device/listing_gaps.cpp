#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing_parts.hpp"
#include "core/device/models.hpp"

namespace gpuprobe::listing {
namespace {

constexpr Bytes kLeastMemory = 64 * kMiB;

const Fact& fact_named(std::string_view name) {
  return *std::find_if(facts().begin(), facts().end(),
                       [&](const Fact& f) { return f.name == name; });
}

template <class T>
void set_aside(Profile& device, const Fact& fact, std::optional<T>& field, std::string_view why) {
  device.notes.push_back(
      cat(fact.name, ": the listing's ", *fact_text(device, fact), " was set aside, since ", why));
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
        !expected->starts_with(*said) && *(device.**count) >= 256) {
      continue;
    }
    const std::string why =
        cat("compute capability ", to_text(architecture->capability), " has ", *expected);
    std::visit([&](auto member) { set_aside(device, fact, device.*member, why); }, fact.member);
  }
}

// nvidia-smi cuts long names, as in "GeForce GTX 108...". Without a digit, that could be any card.
bool is_called(const Model& model, std::string_view key) {
  if (!key.ends_with("...")) return key_of(model) == key;
  key.remove_suffix(3);
  return std::any_of(key.begin(), key.end(), is_digit) && key_of(model).starts_with(key);
}

// Fills in what all the variants that the listing could describe agree on.
void fill_from_catalog(Profile& device) {
  const std::string key = model_key(device.name);
  std::vector<const Model*> variants;
  for (const Model& model : models()) {
    const auto& capability = device.compute_capability;
    if (is_called(model, key) && (!capability || capability->sm() == model.sm)) {
      variants.push_back(&model);
    }
  }
  const auto agree = [&](auto member) {
    return std::all_of(variants.begin(), variants.end(),
                       [&](const Model* model) { return model->*member == variants[0]->*member; });
  };
  if (variants.empty() || !agree(&Model::sm)) return;
  const auto holds_it = [&](const Model* model) {
    return device.global_memory <= advertised_memory(*model) / 50 * 51;
  };
  // Only a tool is believed about a card with extra memory. A typed figure is likely the host's.
  if (!device.compute_capability && device.attributes.empty() &&
      std::none_of(variants.begin(), variants.end(), holds_it)) {
    set_aside(device, fact_named("global_memory"), device.global_memory, "this model has less");
  }
  Profile known = profile_of(*variants[0]);
  known.multiprocessors.reset();
  known.global_memory.reset();
  std::erase_if(variants, [&](const Model* model) {
    return !holds_it(model) ||
           device.global_memory.value_or(kUnbounded) < advertised_memory(*model) / 100 * 85;
  });
  for (const Model* model : variants) {
    const Bytes memory = *profile_of(*model).global_memory;
    known.global_memory = std::min(memory, known.global_memory.value_or(memory));
    if (agree(&Model::multiprocessors)) known.multiprocessors = model->multiprocessors;
  }
  if (!device.global_memory && !agree(&Model::advertised_gib)) {
    device.notes.emplace_back("global_memory is that of this model's smallest variant");
  }
  const auto reserved = device.attributes.find(kReservedMemory);
  if (reserved != device.attributes.end() && reserved->second == 0 && known.global_memory) {
    reserved->second = std::max<Bytes>(0, device.global_memory.value_or(0) - *known.global_memory);
  }
  fill_gaps(device, known);
}

}  // namespace

void complete(Profile& device) {
  drop_impossible(device);
  fill_from_catalog(device);
  if (std::count(device.notes.begin(), device.notes.end(), kMigNote) > 0) {
    device.global_memory.reset();
    device.multiprocessors.reset();
    device.sources.erase("global_memory");
    device.sources.erase("multiprocessors");
  }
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
}

}  // namespace gpuprobe::listing
