#include <algorithm>

#include "cli/command.hpp"
#include "cli/records.hpp"
#include "cli/render/stored_values.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {

struct ParamsListing {
  std::vector<Spec> specs;
  std::vector<Choice> choices;
  std::string store;
  // The same choices, with their states and authors.
  std::vector<StoredValue> values;
};
GPUPROBE_FIELDS(ParamsListing, specs, choices, store, values)

namespace {

class ListCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "Only this spec or kernel");
    options.flag("--all", everything_, "List every measurement, however many");
  }

  Result<int> run(Session& session) override {
    ParametersRequest request{.name = name_, .page_size = 200'000};
    ParametersResponse stored = GPUPROBE_TRY(session.call(request));
    while ((request.offset = std::ssize(stored.values)) < stored.total) {
      ParametersResponse page = GPUPROBE_TRY(session.call(request));
      if (page.values.empty()) break;
      std::ranges::move(page.values, std::back_inserter(stored.values));
    }
    if (!session.json) {
      session.print(render_stored_values(stored, everything_));
      return kExitClean;
    }
    ParamsListing listing{std::move(stored.specs), {}, stored.store, std::move(stored.values)};
    for (const StoredValue& value : listing.values) listing.choices.push_back(value.choice);
    session.print_json(listing);
    return kExitClean;
  }

 private:
  std::optional<std::string> name_;
  bool everything_ = false;
};

class RemoveValuesCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "A spec or kernel, as params list names it").required =
        true;
    options.texts("VALUES", "VALUES", values_, "Only the choices that have each NAME=VALUE");
    options.flag("--pinned", pinned_, "Only pins");
    options.flag("--measured", measured_, "Only measurements");
    options.flag("--banned", banned_, "Only bans");
    gpus_.declare(options, "Only those for this GPU. Repeats");
  }

  Result<int> run(Session& session) override {
    // A pin is typed as a file and then a kernel, and people type its removal the same way.
    if (!values_.empty() && values_[0].find('=') == std::string::npos) {
      return invalid(quoted(values_[0]), " is not NAME=VALUE; name a kernel without its file, as ",
                     "params list shows it");
    }
    RemoveValuesRequest request{.name = name_, .values = GPUPROBE_TRY(parse_values(values_))};
    if (pinned_) request.kinds.push_back(ChoiceKind::kPinned);
    if (measured_) request.kinds.push_back(ChoiceKind::kMeasured);
    if (banned_) request.kinds.push_back(ChoiceKind::kBad);
    request.gpus = GPUPROBE_TRY(gpus_.references());
    return report_removal(session, GPUPROBE_TRY(session.call(request)));
  }

 private:
  std::string name_;
  std::vector<std::string> values_;
  bool pinned_ = false;
  bool measured_ = false;
  bool banned_ = false;
  GpuOption gpus_;
};

const bool kStoredRegistered[] = {
    register_command<ListCommand>({"params list", 33,
                                   "List the stored specs and values, and say which are served",
                                   "gpuprobe params list\n"
                                   "gpuprobe params list hvm.evaluator --json"}),
    register_command<RemoveValuesCommand>(
        {"params remove", 36, "Remove a spec with all of its values, or only some values",
         "gpuprobe params remove hvm.evaluator --pinned --gpu sm_86\n"
         "gpuprobe params remove hvm.evaluator L=8192 --banned\n"
         "gpuprobe params remove hvm.evaluator"})};

}  // namespace
}  // namespace gpuprobe
