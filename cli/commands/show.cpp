#include "arguments/gpu_words.hpp"
#include "cli/command.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/device/ranges.hpp"
#include "io/pasted.hpp"

namespace gpuprobe {
namespace {

std::string value_of(const Profile& gpu, const Fact& fact) {
  const std::optional<std::string> text = fact_text(gpu, fact);
  if (fact.name == "multiprocessors" && gpu.multiprocessor_range) {
    return range_text(*gpu.multiprocessor_range, false);
  }
  if (fact.name == "global_memory" && gpu.memory_range) return range_text(*gpu.memory_range, true);
  if (!text || !fact.in_bytes) return text.value_or("unknown");
  const Bytes bytes = (gpu.*std::get<Fact::Member<Bytes>>(fact.member)).value();
  return bytes < kKiB ? *text : cat(*text, " (", size_text(bytes), ')');
}

std::string render(const Profile& gpu) {
  Table table;
  for (const Fact& fact : facts()) {
    table.add({cat("  ", fact.name), value_of(gpu, fact),
               fact_text(gpu, fact) ? name_of(source_of(gpu, fact)) : ""});
  }
  std::string text = cat(printable(gpu.name), '\n', table.text());
  const auto add = [&](const char* label, const std::optional<std::string>& value) {
    if (value) text += cat(label, ": ", printable(*value), '\n');
  };
  add("the driver's name", gpu.reported_name);
  add("uuid", gpu.uuid);
  add("driver", gpu.driver_version);
  if (gpu.cuda_version) add("CUDA", cuda_version_text(*gpu.cuda_version));
  add("reference", gpu.reference);
  for (const std::string& note : gpu.notes) add("note", note);
  return text;
}

void compare(Session& session, const Profile& a, const Profile& b) {
  GpuComparison comparison{.devices = {a, b}};
  Table table({"", "", a.name, b.name});
  for (const Fact& fact : facts()) {
    const bool differs = value_of(a, fact) != value_of(b, fact);
    if (differs) comparison.differences.emplace_back(fact.name);
    table.add({differs ? "*" : "", std::string(fact.name), value_of(a, fact), value_of(b, fact)});
  }
  if (session.json) return session.print_json(comparison);
  session.print(
      cat(table.text(), '\n', counted(std::ssize(comparison.differences), "difference"), '\n'));
}

Result<Profile> first_of(Session& session, const std::string& name) {
  const DevicesResponse response =
      GPUPROBE_TRY(session.call(DevicesRequest{{GPUPROBE_TRY(gpu_reference(name))}}));
  if (response.devices.empty()) return not_found("no GPU answers to ", quoted(name));
  if (response.devices.size() > 1 && !session.json) {
    session.tell(cat("this is the first of ", response.devices.size(),
                     "; gpuprobe devices --gpu lists them all"));
  }
  return response.devices.front();
}

class ShowCommand : public Command {
 public:
  void declare(Options& options) override {
    options.texts("--gpu", "GPU", names_, "The same as GPU");
    options.texts("GPU", "GPU", names_,
                  "An index, UUID, sm_86, model name or pasted listing; the default is 0. "
                  "Two are compared");
  }

  Result<int> run(Session& session) override {
    if (is_one_gpu_name(names_)) names_ = {join(names_, " ")};
    if (names_.size() > 2) {
      return invalid("show takes one GPU or two; put a name with spaces in quotes");
    }
    const Profile gpu = GPUPROBE_TRY(first_of(session, names_.empty() ? "0" : names_[0]));
    if (names_.size() == 2) {
      compare(session, gpu, GPUPROBE_TRY(first_of(session, names_[1])));
    } else {
      session.json ? session.print_json(gpu) : session.print(render(gpu));
    }
    return kExitClean;
  }

 private:
  std::vector<std::string> names_;
};

const bool kShowRegistered = register_command<ShowCommand>(
    {"show", 11, "Show one GPU's limits and where each came from, or compare two",
     "gpuprobe show \"1080 ti\"\n"
     "gpuprobe show report.txt --json\n"
     "gpuprobe show 0 sm_75"});

}  // namespace
}  // namespace gpuprobe
