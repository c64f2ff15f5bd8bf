#include "service/gpus.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing.hpp"
#include "core/device/uncatalogued.hpp"
#include "core/kernel/toolkit.hpp"
#include "io/json.hpp"
#include "io/pasted.hpp"
#include "service/limits.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

using Gpus = std::vector<Gpu>;
constexpr std::size_t kMostGpusOfAnyone = 10'000;
// What names and listings may stand for, beyond the stored GPUs once. "all" is a few bytes.
constexpr std::size_t kMostNamedGpus = 10'000;
// Each may take a search of the catalog and of the store.
constexpr std::size_t kMostGpuNames = 1'000;
constexpr Bytes kLargestListings = 4 * kLargestListing;

Gpu share(Profile profile) { return std::make_shared<const Profile>(std::move(profile)); }
Gpu borrow(const Profile& lasting) { return {Gpu{}, &lasting}; }

const std::vector<Profile>& architecture_profiles() {
  static const std::vector<Profile> profiles = [] {
    std::vector<Profile> all;
    for (const Architecture& architecture : architectures())
      all.push_back(profile_of(architecture));
    return all;
  }();
  return profiles;
}

// As find_model. A daemon is asked for the same few names again and again, so they are remembered.
Result<Gpu> in_catalog(std::string_view typed) {
  constexpr std::size_t kMostRemembered = 1'024;
  static std::mutex mutex;
  static std::map<std::string, Gpu, std::less<>> remembered;
  {
    const std::lock_guard lock(mutex);
    if (const auto known = remembered.find(typed); known != remembered.end()) return known->second;
  }
  Gpu model = share(GPUPROBE_TRY(find_model(typed)));
  const std::lock_guard lock(mutex);
  if (remembered.size() == kMostRemembered) remembered.clear();
  remembered.emplace(typed, model);
  return model;
}

Result<Gpus> local_gpus(const Call& call) {
  const auto outcome = call.local.latest();
  if (!outcome->gpus.empty()) return outcome->gpus;
  return not_found(
      "this machine has no GPU to ask about: ", outcome->error.value_or("none was found"),
      "; name one, as in --gpu sm_86 or --gpu \"rtx 3060\"");
}

Result<Gpus> by_index(const Call& call, Count index) {
  const Gpus gpus = GPUPROBE_TRY(local_gpus(call));
  if (index < std::ssize(gpus)) return Gpus{gpus[index]};
  return not_found("there is no GPU ", index, ": this machine has ", gpus.size());
}

Error none_stored() { return not_found("no GPU is stored yet: run gpuprobed, or gpuprobe import"); }

Profile without_place(Profile gpu) {
  gpu.uuid = gpu.node = std::nullopt;
  gpu.index.reset();
  std::erase_if(gpu.attributes, [](const auto& attribute) {
    const std::string& name = attribute.first;
    return name.starts_with("pci_") || name.ends_with("numa_id") || name.ends_with("group_id");
  });
  return gpu;
}

// The stored GPUs, read at most once for a request.
class StoredOnce {
 public:
  Result<Gpus> get(const Call& call) {
    if (!gpus_) gpus_ = GPUPROBE_TRY(stored_gpus(call));
    return *gpus_;
  }
  std::size_t size() const { return gpus_ ? gpus_->size() : 0; }

 private:
  std::optional<Gpus> gpus_;
};

Result<Gpus> by_uuid(const Call& call, StoredOnce& store, std::string_view typed) {
  constexpr std::size_t kWholeUuid = 40;
  // CUDA gives a MIG instance's UUID without saying that it is one, so only the digits count.
  const std::string digits = lower(typed.substr(4));
  const auto matching = [&](Gpus gpus) {
    std::erase_if(
        gpus, [&](const Gpu& gpu) { return !gpu->uuid || lower(*gpu->uuid).find(digits) != 4; });
    return gpus;
  };
  Gpus found = matching(call.local.latest()->gpus);
  if (found.empty() && typed.size() == kWholeUuid) {
    // Spares reading every GPU of a fleet.
    for (Record& record : GPUPROBE_TRY(call.find({.kinds = {RecordKind::kDevice},
                          .subject = std::string(typed),
                          .without_history = true})))
      found = {share(std::move(record.device).value())};
  }
  if (found.empty()) found = matching(GPUPROBE_TRY(store.get(call)));
  if (found.empty()) return not_found("no GPU has the UUID ", quoted(typed));
  if (found.size() > 1)
    return invalid(found.size(), " GPUs have a UUID that starts ", quoted(typed));
  return found;
}

Result<Gpus> by_architecture(ComputeCapability capability, bool and_newer) {
  const Architecture* named = find_architecture(capability);
  Gpus found;
  std::vector<std::string_view> names;
  for (const Profile& profile : architecture_profiles()) {
    const ComputeCapability own = profile.compute_capability.value();
    if (and_newer ? own.sm() >= capability.sm() : named != nullptr && own == named->capability) {
      found.push_back(borrow(profile));
    } else if (named == nullptr && own.major == capability.major) {
      names.push_back(profile.name);
    }
  }
  if (and_newer && !found.empty()) {
    Profile first = *found[0];
    for (int sm = capability.sm(); sm < architectures().back().sm; ++sm) {
      const ComputeCapability other{sm / 10, sm % 10};
      if (!first_toolkit(other) || find_architecture(other) != nullptr) continue;
      first.notes.push_back(
          cat("sm_", capability.sm(), "+ leaves out sm_", sm, ", whose limits are not known"));
    }
    if (!first.notes.empty()) found[0] = share(std::move(first));
  }
  if (!found.empty()) return found;
  return not_found("the limits of compute capability ", to_text(capability), " are not known",
                   did_you_mean(cat("sm_", capability.sm()), names));
}

// The catalog's card of exactly that name comes first, then a stored one, then the nearest of each.
Result<Gpus> by_model(const Call& call, std::string_view typed) {
  const std::string key = model_key(typed);
  const Result<Gpu> model = in_catalog(typed);
  if (model && (model_key((*model)->name) == key || model_key(reported_name(**model)) == key)) {
    return Gpus{*model};
  }
  std::vector<Profile> stored;
  const Query similar{.kinds = {RecordKind::kDevice}, .search = model ? key : ""};
  for (Record& record : GPUPROBE_TRY(call.find(similar)))
    stored.push_back(std::move(record.device).value());
  for (auto newest = stored.rbegin(); newest != stored.rend(); ++newest) {
    if (model_key(newest->name) == key) return Gpus{share(*newest)};
  }
  if (model) return Gpus{*model};
  if (Result<Profile> own = find_model(typed, stored)) return Gpus{share(*std::move(own))};
  if (model.error().kind == ErrorKind::kNotFound && !has_unknown_word(typed)) {
    if (std::optional<Profile> card = uncatalogued_card(typed))
      return Gpus{share(*std::move(card))};
  }
  return model.error();
}

std::string advice_on_name(std::string_view name, std::string_view message) {
  constexpr std::string_view kVirtual = "compute_";
  if (name.starts_with(kVirtual))
    return cat("; write sm_", printable(name.substr(kVirtual.size())));
  if (name.find_first_of(",;") != name.npos) return "; name one at a time, and repeat --gpu";
  return message.ends_with('?') ? "" : "; gpuprobe devices --gpu all lists the known cards";
}

Result<Gpus> by_name(const Call& call, StoredOnce& store, std::string_view typed) {
  constexpr std::size_t kLongestName = 256;
  if (typed.empty()) return invalid("a GPU's name is empty");
  if (typed.size() > kLongestName) return too_large("a GPU's name is over 256 characters");
  const std::string name = lower(typed);
  if (name == "stored") {
    Gpus stored = GPUPROBE_TRY(store.get(call));
    if (stored.empty()) return none_stored();
    return stored;
  }
  if (name == "all" || name == "common") {
    Gpus all;
    for (const Profile& model : name == "all" ? catalog() : common_cards())
      all.push_back(borrow(model));
    return all;
  }
  // Longer numbers, such as 760 and 4090, are models.
  if (name.size() <= 2 && name.find_first_not_of("0123456789") == std::string::npos) {
    const auto capability = parse_compute_capability(cat("sm_", name));
    Result<Gpus> local = by_index(call, std::stoi(name));
    if (local || find_architecture(capability) == nullptr) return local;
    return not_found("there is no GPU ", name, " here; write sm_", name, " for the architecture");
  }
  // Kubernetes calls a MIG profile "mig-1g.5gb".
  if (name.starts_with("gpu-") || (name.starts_with("mig-") && name.find("g.") == name.npos))
    return by_uuid(call, store, typed);
  const bool suffixed = std::string_view("+af").find(name.back()) != std::string_view::npos;
  if (const auto capability = parse_compute_capability(name.substr(0, name.size() - suffixed))) {
    return by_architecture(*capability, name.back() == '+');
  }
  Result<Gpus> model = by_model(call, typed);
  if (model || model.error().kind != ErrorKind::kNotFound) return model;
  return not_found(model.error().message, advice_on_name(name, model.error().message));
}

class Resolver {
 public:
  explicit Resolver(const Call& call) : call_(call) {}

  Result<Gpus> resolve(const GpuRef& reference) {
    if (reference.profile) return Gpus{GPUPROBE_TRY(admitted(*reference.profile))};
    Gpus gpus =
        GPUPROBE_TRY(reference.listing.empty() ? named(trim(reference.name)) : listed(reference));
    if ((named_ += gpus.size()) <= kMostNamedGpus + stored_.size()) return gpus;
    return too_large("the request's names and listings stand for more than the limit of ",
                     kMostNamedGpus, " GPUs");
  }

 private:
  static Result<Gpu> admitted(Profile profile) {
    GPUPROBE_TRY(validate(profile));
    GPUPROBE_TRY(admit_size(profile));
    fill_from_architecture(profile);
    return share(std::move(profile));
  }

  Result<Gpus> named(std::string_view name) {
    if (const auto known = names_.find(name); known != names_.end()) return known->second;
    if (names_.size() == kMostGpuNames) {
      return too_large("the request has more than the limit of ", kMostGpuNames,
                       " different names of GPUs");
    }
    return names_[name] = GPUPROBE_TRY(by_name(call_, stored_, name));
  }

  static Result<Gpus> listed(const GpuRef& reference) {
    Gpus gpus;
    for (Profile& profile :
         GPUPROBE_TRY(at(reference.name.empty() ? "the listing" : reference.name.substr(0, 256),
                         read_pasted(reference.listing)))) {
      gpus.push_back(GPUPROBE_TRY(admitted(std::move(profile))));
    }
    return gpus;
  }

  const Call& call_;
  StoredOnce stored_;
  std::map<std::string_view, Gpus> names_;
  std::size_t named_ = 0;
};

}  // namespace

Result<Gpus> resolve_gpus(const Call& call, std::span<const GpuRef> references,
                          std::vector<std::size_t>* ends) {
  if (references.empty()) return local_gpus(call);
  Bytes listings = 0;
  for (const GpuRef& reference : references) listings += std::ssize(reference.listing);
  if (listings > kLargestListings) {
    return too_large("the request's listings are over the limit of ", size_text(kLargestListings));
  }
  Resolver resolver(call);
  Gpus all;
  for (const GpuRef& reference : references) {
    for (Gpu& gpu : GPUPROBE_TRY(resolver.resolve(reference))) {
      if (reference.multiprocessors || reference.free_memory) {
        Profile own = *gpu;
        if (reference.multiprocessors) {
          own.multiprocessors = reference.multiprocessors;
          own.multiprocessor_range.reset();
        }
        if (reference.free_memory) own.free_memory = reference.free_memory;
        GPUPROBE_TRY(validate(own));
        gpu = share(std::move(own));
      }
      all.push_back(std::move(gpu));
    }
    const std::size_t most = call.caller.role == Role::kAnonymous ? kMostGpusOfAnyone : kMostGpus;
    if (all.size() > most) return too_large("a request may name at most ", most, " GPUs");
    if (ends != nullptr) ends->push_back(all.size());
  }
  return all;
}

Result<Gpus> stored_gpus(const Call& call) {
  std::map<std::string, std::size_t> places;
  Gpus gpus;
  for (Record& record :
       GPUPROBE_TRY(call.find({.kinds = {RecordKind::kDevice}, .without_history = true}))) {
    const auto [place, added] = places.emplace(subject_of(record), gpus.size());
    if (added) gpus.emplace_back();
    gpus[place->second] = share(std::move(record.device).value());
  }
  return gpus;
}

Result<std::vector<EqualGpus>> grouped_stored_gpus(const Call& call) {
  std::vector<EqualGpus> groups;
  std::unordered_map<std::string, std::size_t> group_of_facts;
  std::unordered_map<std::string, std::size_t> group_of_card;
  GPUPROBE_TRY(call.store.scan(
      {.kinds = {RecordKind::kDevice}, .viewer = call.caller.owner, .without_history = true},
      [&](Record&& record) {
        std::string card = subject_of(record);
        // The caller's own profile of a card hides the published one.
        if (record.owner.empty() && group_of_card.contains(card)) return;
        Profile gpu = without_place(std::move(record.device).value());
        const auto [group, is_new] =
            group_of_facts.try_emplace(to_json(gpu, JsonStyle::kBrief), groups.size());
        if (is_new) groups.push_back({std::move(gpu)});
        group_of_card[std::move(card)] = group->second;
      }));
  for (const auto& [card, group] : group_of_card) ++groups[group].count;
  std::erase_if(groups, [](const EqualGpus& group) { return group.count == 0; });
  if (groups.empty()) return none_stored();
  return groups;
}

}  // namespace gpuprobe
