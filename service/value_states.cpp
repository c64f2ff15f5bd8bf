#include "service/value_states.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/spec/stored_choices.hpp"
#include "io/record_text.hpp"
#include "service/choice_gpus.hpp"
#include "service/stored_kernels.hpp"

namespace gpuprobe {
namespace {

// All the values of one spec or kernel, and those of them whose states are wanted.
struct ValuesOfName {
  std::vector<StoredValue*> all;
  std::vector<StoredValue*> wanted;
};

// The choices that a question about this code would be given, and the value that each came from.
struct OfferedChoices {
  OfferedChoices(std::span<StoredValue* const> values, const std::optional<std::string>& code) {
    std::vector<Choice> all;
    std::vector<Count> written_at;
    for (const StoredValue* value : values) {
      all.push_back(value->choice);
      written_at.push_back(value->written_at);
    }
    const std::vector<bool> served = mark_earlier_builds(all, written_at, code);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!served[i]) continue;
      choices.push_back(std::move(all[i]));
      sources.push_back(values[i]);
    }
  }

  const StoredValue* source_of(const Choice* choice) const {
    return choice == nullptr ? nullptr : sources[choice - choices.data()];
  }

  std::vector<Choice> choices;
  std::vector<const StoredValue*> sources;
};

void set_inapplicable(StoredValue& value, std::string reason) {
  value.state = ValueState::kInapplicable;
  value.reason = std::move(reason);
}

std::string would_fail(const Finding& error) { return "it would fail with " + summary_of(error); }

// For a value that the rules and the bans allow.
void set_ranked(StoredValue& value, const OfferedChoices& offered, const Choice* served) {
  if (served == nullptr) return set_inapplicable(value, "it is not known to launch");
  const bool is_served = offered.source_of(served) == &value;
  value.state = is_served ? ValueState::kServed : ValueState::kOutranked;
  if (is_served && served->earlier_build) value.reason = "transferred from an earlier build";
  if (is_served) return;
  value.reason = cat(served->kind == ChoiceKind::kPinned ? "the pin " : "the measurement ",
                     to_text(served->values), " is served");
}

using GpuAndSize = std::pair<const Profile*, std::optional<Count>>;

Result<> find_spec_states(const Spec& stored, const ValuesOfName& values, ChoiceGpus& gpus) {
  const CompiledSpec spec = GPUPROBE_TRY(CompiledSpec::of(stored));
  const OfferedChoices offered(values.all, code_of(stored));
  StoredChoices choices(spec, offered.choices);
  std::map<GpuAndSize, std::vector<StoredValue*>> questions;
  for (StoredValue* value : values.wanted) {
    const Choice& choice = value->choice;
    if (choice.kind != ChoiceKind::kBad) {
      questions[{GPUPROBE_TRY(gpus.find(choice)), choice.size_class}].push_back(value);
    } else if (const Result<> allowed = spec.validate(choice.values); !allowed) {
      set_inapplicable(*value, "the spec has changed: " + allowed.error().message);
    }
  }
  for (const auto& [question, asked] : questions) {
    const auto& [gpu, size_class] = question;
    FitTarget target(spec, *gpu, choices.index().bans(*gpu, size_class));
    const std::optional<ServedChoice> served = GPUPROBE_TRY(choices.serve(target, size_class));
    for (StoredValue* value : asked) {
      const Result<CheckResult> check = check_values(spec, value->choice.values, target.trial);
      if (!check) {
        set_inapplicable(*value, "the spec no longer allows it: " + check.error().message);
      } else if (const Finding* error = first_error(*check)) {
        set_inapplicable(*value, would_fail(*error));
      } else if (target.bans.covers(*spec.point_of(value->choice.values))) {
        set_inapplicable(*value, "it is banned");
      } else {
        set_ranked(*value, offered, served ? served->choice : nullptr);
      }
    }
  }
  return {};
}

// `kernel` is null where the store does not have it, as on a node that only received the choice.
std::optional<std::string> obstacle_to(const Values& values, const Profile& gpu,
                                       const Kernel* kernel, const Bans& bans) {
  const Dim3 block = block_of(values);
  const auto shared = values.find("dynamic_shared");
  if (bans.covers(
          std::array{block.x, block.y, block.z, shared == values.end() ? 0 : shared->second}))
    return "it is banned";
  const std::optional<Finding> error =
      kernel != nullptr ? error_in_launch(gpu, *kernel, values) : std::nullopt;
  return error ? std::optional(would_fail(*error)) : std::nullopt;
}

void find_states_on_gpu(const GpuAndSize& question, const Kernel* kernel,
                        const OfferedChoices& offered, std::span<StoredValue* const> asked) {
  const Profile& gpu = *question.first;
  const Bans bans = Bans::of_kernel(bans_for(offered.choices, gpu, question.second));
  const std::vector<RankedChoice> ranked = rank_choices(offered.choices, gpu, question.second);
  const auto served = std::ranges::find_if(ranked, [&](const RankedChoice& one) {
    return !obstacle_to(one.choice->values, gpu, kernel, bans);
  });
  for (StoredValue* value : asked) {
    const std::optional<std::string> obstacle =
        obstacle_to(value->choice.values, gpu, kernel, bans);
    obstacle ? set_inapplicable(*value, *obstacle)
             : set_ranked(*value, offered, served == ranked.end() ? nullptr : served->choice);
  }
}

const Choice& latest_of(std::span<StoredValue* const> values) {
  return (*std::ranges::max_element(values, {}, &StoredValue::written_at))->choice;
}

Result<> find_kernel_states(Images images, const ValuesOfName& values, ChoiceGpus& gpus) {
  std::map<GpuAndSize, std::vector<StoredValue*>> questions;
  for (StoredValue* value : values.wanted) {
    if (value->choice.kind != ChoiceKind::kBad)
      questions[{GPUPROBE_TRY(gpus.find(value->choice)), value->choice.size_class}].push_back(
          value);
  }
  for (const auto& [question, asked] : questions) {
    Judgement judgement;
    const Kernel* kernel =
        images.empty() ? nullptr : choose_image(*question.first, images, judgement);
    if (judgement.refused()) {
      const CheckResult loading = std::move(judgement).conclude({});
      for (StoredValue* value : asked) set_inapplicable(*value, would_fail(*first_error(loading)));
      continue;
    }
    const OfferedChoices offered(values.all,
                                 kernel != nullptr ? kernel->id : latest_of(asked).kernel);
    find_states_on_gpu(question, kernel, offered, asked);
  }
  return {};
}

// Holding all of a tuner's long list would take more memory than importing it, so only the pins and
// bans are judged then.
Result<StoredParameters> parameters_for_notes(const Call& call, const std::string& name) {
  constexpr Count kMostHeld = 20'000;
  Query query{.kinds = {RecordKind::kChoice}, .subject = name, .viewer = call.caller.owner};
  if (GPUPROBE_TRY(call.store.count(query)) <= kMostHeld) return find_parameters(call, name);
  StoredParameters found{GPUPROBE_TRY(call.find({.keys = {"spec/" + name}}))};
  // Without a subject, the store reads its pages in the order of an index.
  query.subject.reset();
  query.search = name;
  query.limit = kMostHeld / 4;
  for (bool more = true; more;) {
    Count reached = 0;
    more = GPUPROBE_TRY(call.store.scan(query, [&](Record&& record) {
      reached = record.revision;
      if (record.choice && record.choice->how == How::kManual && name_in(*record.choice) == name)
        found.values.push_back(
            {.name = name, .choice = *record.choice, .written_at = record.written_at});
    }));
    query.after_revision = reached;
  }
  return found;
}

}  // namespace

std::optional<Finding> error_in_launch(const Profile& gpu, const Kernel& kernel,
                                       const Values& values) {
  Launch launch{.block = block_of(values)};
  if (const auto shared = values.find("dynamic_shared"); shared != values.end())
    launch.opt_in = launch.dynamic_shared = shared->second;
  const CheckResult result = check_launch(gpu, kernel, launch);
  const Finding* error = first_error(result);
  return error != nullptr ? std::optional(*error) : std::nullopt;
}

Result<> find_states(const Call& call, StoredParameters& stored,
                     std::span<StoredValue* const> wanted, Images current) {
  // A spec and a kernel may share a name.
  using Name = std::pair<bool, std::string_view>;
  const auto name_of_value = [](const StoredValue& value) {
    return Name(value.choice.spec.empty(), value.name);
  };
  std::map<Name, ValuesOfName> by_name;
  for (StoredValue* value : wanted) {
    by_name[name_of_value(*value)].wanted.push_back(value);
    if (value->choice.kind == ChoiceKind::kBad) value->state = ValueState::kEnforced;
  }
  for (StoredValue& value : stored.values) {
    if (const auto found = by_name.find(name_of_value(value)); found != by_name.end())
      found->second.all.push_back(&value);
  }
  std::map<std::string_view, const Spec*> specs;
  for (const Record& record : stored.specs) specs[record.spec.value().name] = &record.spec.value();
  std::vector<std::string> kernel_ids;
  for (const auto& [name, values] : by_name) {
    if (name.first && current.empty()) kernel_ids.push_back(latest_of(values.all).kernel);
  }
  StoredKernels kernels(call);
  const std::vector<StoredKernel> rebuilt = GPUPROBE_TRY(kernels.find_latest_builds(kernel_ids));
  auto next_kernel = rebuilt.begin();
  ChoiceGpus gpus(call);
  for (const auto& [name, values] : by_name) {
    if (name.first) {
      GPUPROBE_TRY(find_kernel_states(current.empty() ? Images(next_kernel++->images) : current,
                                      values, gpus));
    } else if (const auto spec = specs.find(name.second); spec != specs.end()) {
      GPUPROBE_TRY(find_spec_states(*spec->second, values, gpus));
    } else {
      for (StoredValue* value : values.wanted)
        set_inapplicable(*value, "no spec of this name is stored");
    }
  }
  return {};
}

std::vector<std::string> notes_on_inapplicable(const Call& call, const std::string& name,
                                               Images current) {
  constexpr std::size_t kMostNotes = 20;
  Result<StoredParameters> stored = parameters_for_notes(call, name);
  if (!stored) return {};
  std::vector<StoredValue*> values;
  for (StoredValue& value : stored->values) values.push_back(&value);
  if (!find_states(call, *stored, values, current)) return {};
  std::vector<std::string> notes;
  Count others = 0;
  for (const StoredValue* value : values) {
    if (value->state != ValueState::kInapplicable) continue;
    if (value->choice.how != How::kManual || notes.size() == kMostNotes) {
      ++others;
      continue;
    }
    notes.push_back(cat(describe({.choice = value->choice}), " is stored but ",
                        value->choice.kind == ChoiceKind::kBad ? "does not apply" : "is not served",
                        ": ", value->reason.value_or("")));
  }
  if (others > 0) {
    notes.push_back(cat(counted(others, notes.empty() ? "stored value" : "other stored value"),
                        " of ", quoted(name), others == 1 ? " does" : " do",
                        " not apply; gpuprobe params list says why"));
  }
  return notes;
}

}  // namespace gpuprobe
