#include "service/choice_gpus.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "service/gpus.hpp"

namespace gpuprobe {

std::string gpu_key(const std::string& name) {
  const std::optional<ComputeCapability> architecture = parse_compute_capability(name);
  return architecture ? to_text(*architecture) : model_key(name);
}

Result<std::vector<Profile>> every_variant(
    std::span<const GpuRef> references,
    const std::function<Result<std::vector<Profile>>(const GpuRef&)>& resolve) {
  constexpr std::size_t kMostVariants = 10'000;
  std::vector<Profile> all;
  for (const GpuRef& reference : references) {
    std::vector<Profile> found = GPUPROBE_TRY(resolve(reference));
    const bool by_name = !reference.profile && reference.listing.empty();
    if (by_name && found.size() == 1 && found[0].source == Source::kCatalog) {
      if (Result<std::vector<Profile>> variants = find_variants(reference.name))
        found = *std::move(variants);
    }
    std::ranges::move(found, std::back_inserter(all));
    if (all.size() > kMostVariants)
      return too_large("values are stored for at most ", kMostVariants, " GPUs at once");
  }
  return all;
}

Result<std::vector<Profile>> every_variant(const Call& call, std::span<const GpuRef> references) {
  // Resolving them together applies the limits on a request's names.
  std::vector<std::size_t> ends;
  const std::vector<Gpu> gpus = GPUPROBE_TRY(resolve_gpus(call, references, &ends));
  std::size_t taken = 0;
  const auto take_until = [&](std::size_t end) {
    std::vector<Profile> profiles;
    for (; taken < end; ++taken) profiles.push_back(*gpus[taken]);
    return profiles;
  };
  if (references.empty()) return take_until(gpus.size());
  auto end = ends.begin();
  return every_variant(references, [&](const GpuRef&) -> Result<std::vector<Profile>> {
    return take_until(*end++);
  });
}

Result<> ChoiceGpus::list_known_cards(const std::string& model) {
  // Reading all of a fleet takes seconds, and the cards of one model barely differ. So the first
  // few models are each searched for, and only a request for more of them reads every GPU.
  constexpr std::size_t kMostSearches = 16;
  constexpr Count kMostOfAModel = 100;
  if (has_every_card_) return {};
  const auto add = [&](const Gpu& gpu) {
    if (!gpu->global_memory || !gpu->shared_per_block_optin) return;
    Gpu& known = roomiest_[model_key(reported_name(*gpu))];
    if (!known || known->global_memory < gpu->global_memory) known = gpu;
  };
  if (roomiest_.empty()) {
    for (const Profile& card : catalog()) add({Gpu{}, &card});
  }
  has_every_card_ = found_.size() >= kMostSearches;
  Query query{.kinds = {RecordKind::kDevice}, .without_history = true, .newest_first = true};
  if (!has_every_card_) {
    query.search = model_key(model);
    query.limit = kMostOfAModel;
  }
  for (Record& record : GPUPROBE_TRY(call_.find(query)))
    add(std::make_shared<const Profile>(std::move(record.device.value())));
  return {};
}

Result<const Profile*> ChoiceGpus::find(const Choice& choice) {
  constexpr std::size_t kMostModels = 10'000;
  const std::string key =
      cat(choice.gpu, '\n', choice.compute_capability.value_or(ComputeCapability{}).sm());
  if (const auto known = found_.find(key); known != found_.end()) return &known->second;
  if (found_.size() == kMostModels)
    return too_large("the values are for more than the limit of ", kMostModels, " models");
  const std::optional<ComputeCapability> named = parse_compute_capability(choice.gpu);
  if (!named) GPUPROBE_TRY(list_known_cards(choice.gpu));
  if (const auto card = roomiest_.find(model_key(choice.gpu)); !named && card != roomiest_.end())
    return &(found_[key] = *card->second);
  const Architecture* architecture = find_architecture(named ? named : choice.compute_capability);
  Profile& gpu = found_[key] =
      architecture != nullptr ? profile_of(*architecture) : Profile{.compute_capability = named};
  gpu.name = choice.gpu;
  return &gpu;
}

}  // namespace gpuprobe
