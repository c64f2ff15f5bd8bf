#include <algorithm>

#include "cli/choice_options.hpp"
#include "cli/command.hpp"
#include "cli/records.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/spec/compiled.hpp"

namespace gpuprobe {

struct ParamsListing {
  std::vector<Spec> specs;
  std::vector<Choice> choices;
  std::string store;
};
GPUPROBE_FIELDS(ParamsListing, specs, choices, store)

namespace {

const std::string& name_in(const Record& record) {
  if (record.spec) return record.spec->name;
  const Choice& choice = *record.choice;
  if (!choice.spec.empty()) return choice.spec;
  return choice.kernel_name.empty() ? choice.kernel : choice.kernel_name;
}

// The specs and choices with this name, kernel id or key; all of them for no name.
Result<ListResponse> stored_under(Session& session, const std::optional<std::string>& name) {
  ListResponse all = GPUPROBE_TRY(list_all(session, {.kind = RecordKind::kSpec}));
  for (Record& record : GPUPROBE_TRY(list_all(session, {.kind = RecordKind::kChoice})).records) {
    all.records.push_back(std::move(record));
  }
  if (!name) return all;
  const auto differs = [&](const Record& record) {
    return name_in(record) != name && record.key != name &&
           !(record.choice && !name->empty() && record.choice->kernel == name);
  };
  if (std::all_of(all.records.begin(), all.records.end(), differs)) {
    std::vector<std::string_view> names;
    for (const Record& record : all.records) names.push_back(name_in(record));
    return not_found("nothing is stored under ", quoted(*name), " in ", all.store,
                     did_you_mean(*name, names));
  }
  std::erase_if(all.records, differs);
  return all;
}

std::string size_range(std::optional<Count> size_class) {
  if (!size_class) return "any";
  return *size_class == 0 ? "0" : cat("2^", *size_class - 1, " to 2^", *size_class);
}

std::string render(const ListResponse& stored) {
  if (stored.records.empty())
    return cat("No parameters are stored in ", printable(stored.store), ".\n");
  Table table({"NAME", "KIND", "GPU", "ELEMENTS", "VALUES", "NOTE"});
  for (const Record& record : stored.records) {
    if (const auto& choice = record.choice) {
      const std::string time = choice->time_ms ? cat(*choice->time_ms, " ms ") : "";
      table.add({name_in(record), name_of(choice->kind), choice->gpu,
                 size_range(choice->size_class), to_text(choice->values), time + choice->note});
      continue;
    }
    std::vector<std::string> names;
    for (const Parameter& parameter : record.spec->parameters) names.push_back(parameter.name);
    table.add({name_in(record), "spec", "any", "any", join(names, " "), ""});
  }
  return table.text();
}

class ListCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "Only this spec or kernel");
  }

  Result<int> run(Session& session) override {
    const ListResponse stored = GPUPROBE_TRY(stored_under(session, name_));
    ParamsListing listing{.store = stored.store};
    for (const Record& record : stored.records) {
      record.spec ? listing.specs.push_back(*record.spec)
                  : listing.choices.push_back(*record.choice);
    }
    session.json ? session.print_json(listing) : session.print(render(stored));
    return kExitClean;
  }

 private:
  std::optional<std::string> name_;
};

class RemoveCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "A spec or kernel, as params list names it").required =
        true;
    options.texts("VALUES", "VALUES", values_, "Only the choices that have each NAME=VALUE");
    options.flag("--pinned", kinds_[0], "Only pins");
    options.flag("--measured", kinds_[1], "Only measurements");
    options.flag("--banned", kinds_[2], "Only bans");
    options.texts("--gpu", "GPU", gpus_, "Only those for this GPU. Repeats");
  }

  Result<int> run(Session& session) override {
    const DeleteRequest request = GPUPROBE_TRY(select(session));
    if (request.keys.empty()) return not_found("no choice for ", quoted(name_), " matches");
    const DeleteResponse response = GPUPROBE_TRY(session.call(request));
    if (response.deleted == 0) return denied(quoted(name_), " was published by someone else");
    if (session.json) {
      session.print_json(response);
    } else {
      session.print(cat("removed ", counted(response.deleted, "record"), " from ",
                        printable(response.store), '\n'));
    }
    return kExitClean;
  }

 private:
  // With no filter, the spec goes too.
  Result<DeleteRequest> select(Session& session) const {
    // As it was typed for the pin: a file, then a kernel.
    if (!values_.empty() && values_[0].find('=') == std::string::npos) {
      return invalid(quoted(values_[0]), " is not NAME=VALUE; name a kernel without its file, as ",
                     "params list shows it");
    }
    const Values values = GPUPROBE_TRY(parse_values(values_));
    std::vector<GpuRef> filter;
    for (const std::string& name : gpus_) filter.push_back(GPUPROBE_TRY(gpu_reference(name)));
    std::vector<Profile> gpus;
    if (!filter.empty()) gpus = GPUPROBE_TRY(every_variant(session, std::move(filter)));
    const bool any_kind = kinds_ == std::array<bool, 3>{};
    const auto matches = [&](const Choice& choice) {
      const auto named = [&](const Profile& gpu) {
        return model_key(gpu.name) == model_key(choice.gpu);
      };
      return (any_kind || kinds_[static_cast<std::size_t>(choice.kind)]) &&
             (gpus.empty() || std::any_of(gpus.begin(), gpus.end(), named)) &&
             std::includes(choice.values.begin(), choice.values.end(), values.begin(),
                           values.end());
    };
    DeleteRequest request;
    for (const Record& record : GPUPROBE_TRY(stored_under(session, name_)).records) {
      if (record.choice ? matches(*record.choice) : any_kind && gpus.empty() && values.empty()) {
        request.keys.push_back(record.key);
      }
    }
    return request;
  }

  std::string name_;
  std::vector<std::string> values_;
  // By ChoiceKind.
  std::array<bool, 3> kinds_{};
  std::vector<std::string> gpus_;
};

const bool kStoredRegistered[] = {
    register_command<ListCommand>({"params list", 33,
                                   "List the stored specs, and the pinned, measured and bad values",
                                   "gpuprobe params list\n"
                                   "gpuprobe params list hvm.evaluator --json"}),
    register_command<RemoveCommand>({"params remove", 36,
                                     "Remove a spec with all of its values, or only some values",
                                     "gpuprobe params remove hvm.evaluator --pinned --gpu sm_86\n"
                                     "gpuprobe params remove hvm.evaluator L=8192 --banned\n"
                                     "gpuprobe params remove hvm.evaluator"})};

}  // namespace
}  // namespace gpuprobe
