#include "cli/choice_options.hpp"
#include "cli/command.hpp"
#include "cli/fit_options.hpp"
#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "core/spec/fit.hpp"
#include "io/spec_file.hpp"

namespace gpuprobe {
namespace {

// The stored spec as it reads now, if a file that it names has changed since it was stored.
Result<std::optional<Spec>> rebuilt_spec(Session& session, const std::string& name) {
  std::optional<Spec> stored;
  // The caller's own spec hides a published one.
  for (Record& record : GPUPROBE_TRY(session.call(ListRequest{.keys = {"spec/" + name}})).records) {
    if (!stored || !record.owner.empty()) stored = std::move(record.spec);
  }
  if (!stored || !stored->source) return std::optional<Spec>();
  Result<Spec> now = parse_spec(stored->source->toml, stored->source->folder);
  if (now && stored->kernel.source_hash && !now->kernel.source_hash)
    now = not_found("kernel.source is not in ", stored->source->folder);
  if (!now) {
    session.tell(cat("answering for the build that was stored with ", name,
                     ", since its file cannot be read here: ", now.error().message));
    return std::optional<Spec>();
  }
  now->lines = stored->lines;
  now->source = stored->source;
  if (to_json(*now) == to_json(*stored)) return std::optional<Spec>();
  const bool was_edited = now->kernel.source_hash != stored->kernel.source_hash;
  session.tell(cat("the stored ", name, " is stale: ",
                   was_edited ? "its source has been edited. Its values were chosen for the "
                                "earlier source; run gpuprobe tune again"
                              : "its kernel has been rebuilt. This answer is for the new build; "
                                "run gpuprobe params add again so that lookup gives it too"));
  return std::optional(*std::move(now));
}

class AddCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SPEC", "SPEC", path_, "A TOML file, as for fit").required = true;
  }

  Result<int> run(Session& session) override {
    const Spec spec = GPUPROBE_TRY(read_spec(path_));
    GPUPROBE_TRY(at(path_, admit(spec)));
    const PutResponse stored = GPUPROBE_TRY(session.call(PutRequest{{{.spec = spec}}}));
    return report_write(session, stored, cat("stored ", spec.name));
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
    FitRequest request{.spec = GPUPROBE_TRY(rebuilt_spec(session, name_)), .name = name_};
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
         "gpuprobe params pin ./app reduce --block 128 --shared 4K --gpu sm_86\n"
         "gpuprobe params pin --stored reduce --build app --block 128"}),
    register_command<ChoiceCommand<ChoiceKind::kBad>>(
        {"params ban", 35, "Mark values as bad, so that they are never served",
         "gpuprobe params ban hvm.evaluator L=8192 --gpu sm_86 --note \"wrong results\"\n"
         "gpuprobe params ban ./app reduce --block 1024"})};

}  // namespace
}  // namespace gpuprobe
