#include <gpuprobe/types/database.hpp>

#include "cli/command.hpp"
#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "io/gzip.hpp"
#include "io/records_file.hpp"
#include "io/tuner_export.hpp"
#include "io/tuner_results.hpp"

namespace gpuprobe {
namespace {

std::string describe(const Profile& gpu) {
  std::string text = printable(
      cat(gpu.name, ": compute capability ",
          gpu.compute_capability ? to_text(*gpu.compute_capability) : "unknown", ", ",
          gpu.global_memory ? size_text(*gpu.global_memory) : "memory unknown",
          gpu.sources.empty() ? ""
                              : cat(", ", counted(std::ssize(gpu.sources), "fact"), " filled in")));
  for (const std::string& note : gpu.notes) text += cat("\n  note: ", printable(note));
  return text + '\n';
}

class ImportCommand : public Command {
 public:
  void declare(Options& options) override {
    options
        .texts("FILE", "FILE", paths_,
               "An export, a pasted listing, or another tuner's results; - is standard input")
        .required = true;
    options.text("--spec", "NAME", spec_, "The spec that a tuner's results are for");
    options.text("--gpu", "GPU", gpu_, "The GPU that a tuner's results were measured on");
    options.flag("--replace", replace_,
                 "Also replace what the database has changed since the export");
  }

  Result<int> run(Session& session) override {
    ImportRequest request{.replace = replace_};
    for (const std::string& path : paths_) {
      std::string text = GPUPROBE_TRY(read_text_or_gzip(path, kLargestRecordsFile));
      request.files.push_back(
          {path, GPUPROBE_TRY(at(path, text_to_send(session, std::move(text))))});
    }
    const ImportResponse response =
        GPUPROBE_TRY(at("nothing was imported", session.call(std::move(request))));
    session.json ? session.print_json(response) : print(session, response);
    for (const std::string& note : response.notes) session.tell(note);
    return kExitClean;
  }

 private:
  static void print(Session& session, const ImportResponse& response) {
    for (const Profile& gpu : response.devices) session.print(describe(gpu));
    session.print(cat("imported ", counted(response.records, "record"), " into ",
                      printable(response.store), "; ", response.changed, " new or changed\n"));
    print_losses(session, response.change);
    if (response.kept == 0) return;
    session.print(cat("kept ", counted(response.kept, "record"),
                      " that changed since the export; --replace takes the file's\n"));
    for (const ChangedRecord& conflict : response.conflicts)
      session.print(
          printable(cat("  kept ", conflict.before, ", not ", conflict.after.value_or(""))) + '\n');
  }

  // A tuner's file is converted here, since it can be larger than a message may be.
  Result<std::string> text_to_send(Session& session, std::string text) const {
    if (text.substr(0, 64).find('\0') != text.npos) {
      return invalid(
          "it is not text; pipe a compressed file in, as in zcat FILE | gpuprobe import -");
    }
    if (is_records_file(text) || !is_tuner_results(text)) {
      if (spec_ || gpu_) return invalid("--spec and --gpu are for a tuner's results only");
      return text;
    }
    TunerImport options{
        .spec = spec_, .has_spec = [&](const std::string& name) -> Result<bool> {
          return GPUPROBE_TRY(session.call(ListRequest{.keys = {"spec/" + name}})).total > 0;
        }};
    if (gpu_)
      options.gpu =
          GPUPROBE_TRY(resolve_profiles(session, {GPUPROBE_TRY(gpu_reference(*gpu_))})).front();
    return export_of_tuner_results(text, options);
  }

  std::vector<std::string> paths_;
  std::optional<std::string> spec_;
  std::optional<std::string> gpu_;
  bool replace_ = false;
};

const bool kImportRegistered = register_command<ImportCommand>(
    {"import", 37, "Store the GPUs of a bug report, an export, or another tuner's results",
     "gpuprobe import report.txt\n"
     "nvidia-smi -q | gpuprobe import -\n"
     "gpuprobe import results.json --spec gemm --gpu \"rtx 3090\""});

}  // namespace
}  // namespace gpuprobe
