#include "cli/command.hpp"
#include "cli/fit_options.hpp"
#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "core/spec/emit.hpp"
#include "io/file.hpp"
#include "io/spec_file.hpp"

namespace gpuprobe {

struct EmittedHeader {
  std::string header;
};
GPUPROBE_FIELDS(EmittedHeader, header)

namespace {

Result<std::vector<Choice>> stored_choices(Session& session, const Spec& spec) {
  std::vector<Choice> choices;
  if (spec.name.empty()) return choices;
  for (Record& record :
       GPUPROBE_TRY(list_all(session, {.kind = RecordKind::kChoice, .subject = spec.name}))
           .records) {
    if (record.choice && record.choice->spec == spec.name)
      choices.push_back(*std::move(record.choice));
  }
  return choices;
}

class FitCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SPEC", "SPEC", path_, "A TOML file of parameters and their costs").required =
        true;
    options.text("HEADER", "HEADER", header_,
                 "Where --emit writes; the default is standard output");
    fit_.declare(options);
    options.flag("--emit", emit_, "Write a C++ header that finds the values at run time");
  }

  Result<int> run(Session& session) override {
    // `fit --emit fit.h spec.toml`.
    if (emit_ && header_ && header_->ends_with(".toml") && !path_.ends_with(".toml")) {
      std::swap(path_, *header_);
    }
    if (header_ && (!emit_ || header_->ends_with(".toml"))) {
      return invalid("unexpected argument ", quoted(*header_),
                     ": fit takes one spec, and each GPU after its own --gpu");
    }
    if (emit_ && fit_.given()) {
      return invalid("the header of --emit serves every GPU, so it takes no other options");
    }
    Spec spec = GPUPROBE_TRY(read_spec(path_));
    if (!emit_) return fit_.answer(session, {.spec = std::move(spec)}, path_);
    const std::vector<Choice> choices = GPUPROBE_TRY(stored_choices(session, spec));
    const EmittedHeader emitted{GPUPROBE_TRY(at(path_, emit_header(spec, choices)))};
    if (!choices.empty()) {
      session.tell(cat("the header carries the pins, bans and tuned values stored for ",
                       quoted(spec.name), " (", choices.size(), " in all)"));
    }
    if (header_) GPUPROBE_TRY(write_file(*header_, emitted.header));
    if (session.json) {
      session.print_json(emitted);
    } else if (!header_) {
      session.print(emitted.header);
    }
    return kExitClean;
  }

 private:
  std::string path_;
  std::optional<std::string> header_;
  FitOptions fit_;
  bool emit_ = false;
};

const bool kFitRegistered = register_command<FitCommand>(
    {"fit", 30, "Find the best values of a kernel's parameters that launch on each GPU",
     "gpuprobe fit examples/hvm.toml --gpu \"1080 ti\" --gpu report.txt\n"
     "nvcc $(gpuprobe fit examples/hvm.toml --gpu t4 --flags) main.cu\n"
     "gpuprobe fit examples/hvm.toml --emit hvm_fit.h"});

}  // namespace
}  // namespace gpuprobe
