#include "service/parameters.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/suggest/choice_index.hpp"
#include "io/record_text.hpp"

namespace gpuprobe {
namespace {

// A tuner's results can be 100,000 choices, and a record is ten times the size of one.
class ChoiceCollector {
 public:
  explicit ChoiceCollector(const Call& call) : call_(call) {}

  Result<> add(Query query, const std::function<bool(const Choice&)>& wanted) {
    query.kinds = {RecordKind::kChoice};
    query.viewer = call_.caller.owner;
    GPUPROBE_TRY(call_.store.scan(query, [&](Record&& record) {
      if (!record.choice || !wanted(*record.choice)) return;
      List& list = record.owner.empty() ? published_ : own_;
      list.choices.push_back(*std::move(record.choice));
      list.written_at.push_back(record.written_at);
    }));
    return {};
  }

  std::vector<Choice> for_code(const std::optional<std::string>& code) && {
    std::vector<Choice> choices;
    choices.reserve(published_.choices.size() + own_.choices.size());
    for (List* list : {&published_, &own_}) {
      for (; !list->choices.empty(); list->choices.pop_front())
        choices.push_back(std::move(list->choices.front()));
    }
    std::ranges::copy(own_.written_at, std::back_inserter(published_.written_at));
    const std::vector<bool> served = mark_earlier_builds(choices, published_.written_at, code);
    std::erase_if(choices, [&](const Choice& choice) { return !served[&choice - choices.data()]; });
    return choices;
  }

 private:
  struct List {
    // A vector would move all of them each time that it grows.
    std::deque<Choice> choices;
    std::vector<Count> written_at;
  };

  const Call& call_;
  List published_;
  List own_;
};

std::string_view code_in(const Choice& choice) {
  if (choice.spec.empty()) return choice.kernel;
  return choice.code ? *choice.code : std::string_view();
}

Result<> add_parameters(const Call& call, Query query, StoredParameters& found,
                        const std::set<std::string>& known_keys = {}) {
  query.kinds = {RecordKind::kSpec, RecordKind::kChoice};
  query.viewer = call.caller.owner;
  GPUPROBE_TRY(call.store.scan(query, [&](Record&& record) {
    if (known_keys.contains(record.key)) return;
    if (!record.choice) return found.specs.push_back(std::move(record));
    std::string name = name_in(*record.choice);
    found.values.push_back({.key = std::move(record.key),
                            .name = std::move(name),
                            .choice = *std::move(record.choice),
                            .owner = std::move(record.owner),
                            .origin = std::move(record.origin),
                            .author = std::move(record.author),
                            .written_at = record.written_at,
                            .unknown_fields = std::move(record.unknown_fields)});
  }));
  return {};
}

}  // namespace

Result<Spec> stored_spec(const Call& call, const std::string& name) {
  std::optional<Record> found = GPUPROBE_TRY(call.find_key("spec/" + name));
  if (found && found->spec) return *std::move(found->spec);
  const std::vector<RecordHead> specs =
      GPUPROBE_TRY(call.store.heads({.kinds = {RecordKind::kSpec}, .viewer = call.caller.owner}));
  std::vector<std::string_view> names;
  for (const RecordHead& spec : specs) names.push_back(spec.subject);
  const std::string nearest = did_you_mean(name, names);
  return not_found("no spec named ", quoted(name), " is stored in ", call.store_name,
                   nearest.empty() ? "; add it with gpuprobe params add SPEC.toml" : nearest);
}

Result<std::vector<Choice>> choices_for_spec(const Call& call, const Spec& spec,
                                             std::optional<Count> fastest) {
  ChoiceCollector found(call);
  GPUPROBE_TRY(found.add({.subject = spec.name, .fastest = fastest},
                         [](const Choice& choice) { return !choice.spec.empty(); }));
  return std::move(found).for_code(code_of(spec));
}

Result<std::vector<Choice>> choices_for_kernel(const Call& call, const std::string& id,
                                               std::string_view name) {
  ChoiceCollector found(call);
  if (!id.empty()) GPUPROBE_TRY(found.add({.subject = id}, [](const Choice&) { return true; }));
  if (!name.empty()) {
    GPUPROBE_TRY(found.add({.kernel_name = std::string(name)},
                           [&](const Choice& choice) { return choice.kernel != id; }));
  }
  return std::move(found).for_code(id);
}

std::vector<bool> mark_earlier_builds(std::span<Choice> choices, std::span<const Count> written_at,
                                      const std::optional<std::string>& code) {
  const auto group_of = [](const Choice& choice) {
    return std::tuple(model_key(choice.gpu), choice.size_class, choice.kind);
  };
  std::map<decltype(group_of(choices[0])), std::size_t> latest;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    Choice& choice = choices[i];
    if (!code || code_in(choice).empty() || code_in(choice) == *code) continue;
    choice.earlier_build = true;
    std::size_t& known = latest.try_emplace(group_of(choice), i).first->second;
    if (written_at[i] >= written_at[known]) known = i;
  }
  std::vector<bool> served;
  for (const Choice& choice : choices) {
    served.push_back(!choice.earlier_build || choice.kind == ChoiceKind::kBad ||
                     code_in(choice) == code_in(choices[latest[group_of(choice)]]));
  }
  return served;
}

Result<StoredParameters> find_parameters(const Call& call, const std::optional<std::string>& name) {
  StoredParameters found;
  GPUPROBE_TRY(add_parameters(call, {.subject = name}, found));
  if (name) {
    std::set<std::string> known_keys;
    for (const StoredValue& value : found.values) {
      if (value.choice.spec.empty()) known_keys.insert(value.key);
    }
    GPUPROBE_TRY(add_parameters(call, {.kernel_name = name}, found, known_keys));
    if (found.specs.empty() && found.values.empty())
      GPUPROBE_TRY(add_parameters(call, {.keys = {*name}}, found));
  }
  const auto is_published = [](const auto& stored) { return stored.owner.empty(); };
  std::stable_partition(found.specs.begin(), found.specs.end(), is_published);
  std::stable_partition(found.values.begin(), found.values.end(), is_published);
  return found;
}

Result<StoredParameters> require_parameters(const Call& call, const std::string& name) {
  StoredParameters found = GPUPROBE_TRY(find_parameters(call, name));
  if (!found.specs.empty() || !found.values.empty()) return found;
  const StoredParameters all = GPUPROBE_TRY(find_parameters(call, std::nullopt));
  std::set<std::string_view> names;
  for (const Record& spec : all.specs) names.insert(spec.spec.value().name);
  for (const StoredValue& value : all.values) names.insert(value.name);
  return not_found("nothing is stored under ", quoted(name), " in ", call.store_name,
                   did_you_mean(name, std::vector(names.begin(), names.end())));
}

}  // namespace gpuprobe
