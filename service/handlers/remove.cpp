#include <algorithm>
#include <set>

#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "io/record_text.hpp"
#include "service/choice_gpus.hpp"
#include "service/handler.hpp"
#include "service/parameters.hpp"
#include "service/stored_kernels.hpp"
#include "service/write.hpp"

namespace gpuprobe {
namespace {

using Keys = std::vector<std::string>;

Result<DeleteResponse> remove_own(const Call& call, const Keys& keys, const std::string& name,
                                  const std::string& author) {
  DeleteResponse response = GPUPROBE_TRY(delete_records(call, keys, author));
  if (response.deleted == 0) return denied(quoted(name), " was published by someone else");
  return response;
}

// Values may be stored for a card that only its own driver knows, so a name also stands for itself.
Result<std::set<std::string>> gpu_keys_of(const Call& call, std::span<const GpuRef> references,
                                          std::span<const StoredValue> values) {
  constexpr std::size_t kMostFilters = 1000;
  if (references.size() > kMostFilters)
    return too_large("a removal names at most ", kMostFilters, " GPUs");
  std::set<std::string> stored;
  for (const StoredValue& value : values) stored.insert(gpu_key(value.choice.gpu));
  std::set<std::string> keys;
  for (const GpuRef& reference : references) {
    const Result<std::vector<Profile>> cards = every_variant(call, {&reference, 1});
    if (!cards && !stored.contains(gpu_key(reference.name))) return cards.error();
    keys.insert(gpu_key(reference.name));
    if (!cards) continue;
    for (const Profile& card : *cards) keys.insert(gpu_key(reported_name(card)));
  }
  return keys;
}

Result<DeleteResponse> remove_values(const Call& call, const RemoveValuesRequest& request) {
  const StoredParameters stored = GPUPROBE_TRY(require_parameters(call, request.name));
  const std::set<std::string> gpus = GPUPROBE_TRY(gpu_keys_of(call, request.gpus, stored.values));
  Keys keys;
  if (request.kinds.empty() && gpus.empty() && request.values.empty()) {
    for (const Record& spec : stored.specs) keys.push_back(spec.key);
  }
  for (const StoredValue& value : stored.values) {
    const Choice& choice = value.choice;
    if ((request.kinds.empty() || std::ranges::count(request.kinds, choice.kind) > 0) &&
        (gpus.empty() || gpus.contains(gpu_key(choice.gpu))) &&
        std::includes(choice.values.begin(), choice.values.end(), request.values.begin(),
                      request.values.end())) {
      keys.push_back(value.key);
    }
  }
  if (keys.empty()) return not_found("no choice for ", quoted(request.name), " matches");
  return remove_own(call, keys, request.name, request.author);
}

// The builds, and those of their kernels that no other build has.
Result<Keys> keys_of_builds(const Call& call, std::span<const RecordHead> builds) {
  Keys keys;
  for (const RecordHead& build : builds) keys.push_back(build.key);
  const std::set<std::string> unwanted(keys.begin(), keys.end());
  std::set<std::string> removed;
  std::set<std::string> kept;
  for (const RecordHead& head : GPUPROBE_TRY(stored_builds(call))) {
    if (head.owner != call.caller.owner) continue;
    const std::optional<Record> build = GPUPROBE_TRY(call.find_key(head.key));
    if (!build || !build->binary) continue;
    (unwanted.contains(head.key) ? removed : kept)
        .insert(build->binary->kernels.begin(), build->binary->kernels.end());
  }
  for (const std::string& id : removed) {
    if (!kept.contains(id)) keys.push_back("kernel/" + id);
  }
  return keys;
}

Result<Keys> keys_of_launches_and_runs(const Call& call, const std::string& name) {
  Keys keys;
  for (const Record& record :
       GPUPROBE_TRY(call.find({.kinds = {RecordKind::kLaunch, RecordKind::kRun}}))) {
    if (record.launch && (record.launch->program == name || record.launch->build == name))
      keys.push_back(record.key);
    if (record.run && (record.run->program == name || record.run->build == name))
      keys.push_back(record.key);
  }
  return keys;
}

// Every stored profile of the cards that a UUID or a name stands for.
Result<Keys> keys_of_gpus(const Call& call, const std::string& typed) {
  const std::vector<Record> records = GPUPROBE_TRY(call.find({.kinds = {RecordKind::kDevice}}));
  std::vector<Profile> gpus;
  for (const Record& record : records) gpus.push_back(record.device.value());
  const auto is_named = [](const Profile& gpu, const std::string& name) {
    return model_key(gpu.name) == model_key(name) || (gpu.uuid && lower(*gpu.uuid) == lower(name));
  };
  std::string name = typed;
  if (!gpus.empty() &&
      std::ranges::none_of(gpus, [&](const Profile& gpu) { return is_named(gpu, name); })) {
    const Result<Profile> model = find_model(typed, gpus);
    if (!model && model.error().kind != ErrorKind::kNotFound) return model.error();
    if (model) name = model->name;
  }
  Keys keys;
  const Profile* probed = nullptr;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (!is_named(gpus[i], name)) continue;
    gpus[i].source == Source::kProbed ? void(probed = &gpus[i]) : keys.push_back(records[i].key);
  }
  if (!keys.empty() || probed == nullptr) return keys;
  return invalid(quoted(typed),
                 " was probed, not imported; once the card is gone, run gpuprobe nodes --retire ",
                 probed->uuid.value_or("UUID"));
}

// Having nothing to remove is no error, since a job runs this after every build.
Result<DeleteResponse> remove_older_builds(const Call& call, const RemoveRequest& request,
                                           Count keep) {
  if (keep < 0) return invalid("keep is negative");
  std::vector<RecordHead> builds =
      GPUPROBE_TRY(builds_named(GPUPROBE_TRY(stored_builds(call)), request.name));
  if (builds.front().subject != request.name)
    return invalid("to keep some builds, name their program: ", quoted(builds.front().subject));
  std::erase_if(builds, [&](const RecordHead& build) { return build.owner != call.caller.owner; });
  Keys keys = GPUPROBE_TRY(
      keys_of_builds(call, std::span(builds).subspan(std::min(keep, std::ssize(builds)))));
  // A stored value finds the later builds of its kernel through the kernel's record.
  std::set<std::string> with_values;
  for (const RecordHead& choice : GPUPROBE_TRY(
           call.store.heads({.kinds = {RecordKind::kChoice}, .viewer = call.caller.owner})))
    with_values.insert("kernel/" + choice.subject);
  std::erase_if(keys, [&](const std::string& key) { return with_values.contains(key); });
  return delete_records(call, keys, request.author);
}

Result<DeleteResponse> remove_named(const Call& call, const RemoveRequest& request) {
  if (request.name.empty()) return invalid("name a GPU, a program or a build");
  if (request.keep) return remove_older_builds(call, request, *request.keep);
  const Result<std::vector<RecordHead>> builds =
      builds_named(GPUPROBE_TRY(stored_builds(call)), request.name);
  if (!builds && builds.error().kind != ErrorKind::kNotFound) return builds.error();
  Keys keys = builds ? GPUPROBE_TRY(keys_of_builds(call, *builds)) : Keys();
  for (std::string& key : GPUPROBE_TRY(keys_of_launches_and_runs(call, request.name)))
    keys.push_back(std::move(key));
  if (keys.empty()) keys = GPUPROBE_TRY(keys_of_gpus(call, request.name));
  if (!keys.empty()) return remove_own(call, keys, request.name, request.author);
  const StoredParameters values = GPUPROBE_TRY(find_parameters(call, request.name));
  if (!values.specs.empty() || !values.values.empty())
    return not_found(quoted(request.name), " is a spec or kernel; use gpuprobe params remove");
  return not_found("no such GPU was imported, and ", builds.error().message);
}

}  // namespace

constinit const Method kRemoveValuesMethod =
    method<RemoveValuesRequest, remove_values>(Role::kWriter);
constinit const Method kRemoveMethod = method<RemoveRequest, remove_named>(Role::kWriter);

}  // namespace gpuprobe
