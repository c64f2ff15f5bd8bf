#include "cli/choice_options.hpp"
#include "cli/command.hpp"
#include "cli/fit_options.hpp"
#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "core/spec/fit.hpp"
#include "io/spec_file.hpp"

namespace gpuprobe {
namespace {

// A changed spec keeps its choices, but those outside its new ranges are no longer served.
Result<> tell_of_stale_pins(Session& session, const Spec& spec) {
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  const ListResponse choices =
      GPUPROBE_TRY(list_all(session, {.kind = RecordKind::kChoice, .subject = spec.name}));
  for (const Record& record : choices.records) {
    const Choice& choice = *record.choice;
    if (choice.kind != ChoiceKind::kPinned || compiled.point_of(choice.values)) continue;
    session.tell(cat("the spec no longer allows the pin ", to_text(choice.values), " for ",
                     choice.gpu, "; drop it with gpuprobe params remove ", record.key));
  }
  return {};
}

class AddCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SPEC", "SPEC", path_, "A TOML file, as for fit").required = true;
  }

  Result<int> run(Session& session) override {
    const Spec spec = GPUPROBE_TRY(read_spec(path_));
    GPUPROBE_TRY(at(path_, admit(spec)));
    GPUPROBE_TRY(put_and_report(session, {{.spec = spec}}, cat("stored ", spec.name)));
    GPUPROBE_TRY(tell_of_stale_pins(session, spec));
    return kExitClean;
  }

 private:
  std::string path_;
};

class GetCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("NAME", "NAME", name_, "A stored spec").required = true;
    options.dimensions("--elements", elements_, "The problem's size, for values stored for one");
    fit_.declare(options);
  }

  Result<int> run(Session& session) override {
    FitRequest request{.name = name_};
    if (elements_) request.elements = volume(*elements_);
    return fit_.answer(session, std::move(request), "params get");
  }

 private:
  std::string name_;
  std::optional<Dim3> elements_;
  FitOptions fit_;
};

template <ChoiceKind kKind>
class ChoiceCommand : public Command {
 public:
  void declare(Options& options) override { choice_.declare(options); }
  Result<int> run(Session& session) override { return choice_.store(session, kKind); }

 private:
  ChoiceOptions choice_;
};

const bool kParamsRegistered[] = {
    register_command<AddCommand>({"params add", 31, "Store a spec, or replace the one of its name",
                                  "gpuprobe params add examples/hvm.toml"}),
    register_command<GetCommand>({"params get", 32,
                                  "Give a stored spec's safe values, as a program's lookup would",
                                  "gpuprobe params get hvm.evaluator\n"
                                  "gpuprobe params get hvm.evaluator --gpu stored --flags"}),
    register_command<ChoiceCommand<ChoiceKind::kPinned>>(
        {"params pin", 34, "Fix the values of a spec, or a kernel's launch, for a GPU",
         "gpuprobe params pin hvm.evaluator L=2048 G=2**28 --gpu \"1080 ti\"\n"
         "gpuprobe params pin ./app reduce --block 128 --shared 4K --gpu sm_86"}),
    register_command<ChoiceCommand<ChoiceKind::kBad>>(
        {"params ban", 35, "Mark values as bad, so that they are never served",
         "gpuprobe params ban hvm.evaluator L=8192 --gpu sm_86 --note \"wrong results\"\n"
         "gpuprobe params ban ./app reduce --block 1024"})};

}  // namespace
}  // namespace gpuprobe
