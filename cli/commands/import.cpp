#include <algorithm>

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "io/gzip.hpp"
#include "io/pasted.hpp"
#include "io/records_file.hpp"
#include "io/tuner_results.hpp"

namespace gpuprobe {

struct ImportSummary {
  Count records = 0;
  // How many of them were new or different.
  Count changed = 0;
  std::vector<Profile> devices;
  std::string store;
};
GPUPROBE_FIELDS(ImportSummary, records, changed, devices, store)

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
  }

  Result<int> run(Session& session) override {
    PutRequest request;
    ImportSummary summary;
    for (const std::string& path : paths_) {
      const std::string text = GPUPROBE_TRY(read_text_or_gzip(path, kLargestRecordsFile));
      std::vector<Record> records = GPUPROBE_TRY(at(path, records_in(session, text)));
      for (const Record& record : records) {
        if (record.device) summary.devices.push_back(*record.device);
      }
      if (request.records.empty()) request.records.swap(records);
      std::ranges::move(records, std::back_inserter(request.records));
    }
    PutResponse stored = GPUPROBE_TRY(at("nothing was imported", session.call(request)));
    summary.records = std::ssize(request.records);
    summary.changed = stored.changed;
    summary.store = std::move(stored.store);
    if (session.json) {
      session.print_json(summary);
      return kExitClean;
    }
    for (const Profile& gpu : summary.devices) session.print(describe(gpu));
    session.print(cat("imported ", counted(summary.records, "record"), " into ",
                      printable(summary.store), "; ", summary.changed, " new or changed\n"));
    return kExitClean;
  }

 private:
  Result<std::vector<Record>> records_in(Session& session, std::string_view text) const {
    if (text.substr(0, 64).find('\0') != text.npos) {
      return invalid(
          "it is not text; pipe a compressed file in, as in zcat FILE | gpuprobe import -");
    }
    const bool exported = is_records_file(text);
    if (!exported && is_tuner_results(text)) return measurements_in(session, text);
    if (spec_ || gpu_) return invalid("--spec and --gpu are for a tuner's results only");
    if (exported) return read_records(text);
    std::vector<Record> records;
    for (Profile& gpu : GPUPROBE_TRY(read_pasted(text)))
      records.push_back({.device = std::move(gpu)});
    return records;
  }

  Result<std::vector<Record>> measurements_in(Session& session, std::string_view text) const {
    std::vector<Record> records = GPUPROBE_TRY(read_tuner_records(text));
    if (records.empty()) return records;
    const Choice first = *records[0].choice;
    if (first.spec.empty() && !spec_) return invalid("it names no kernel; give --spec NAME");
    if (first.gpu.empty() && !gpu_) return invalid("it names no GPU; give --gpu MODEL");
    Profile gpu{.name = first.gpu};
    if (gpu_) {
      gpu = GPUPROBE_TRY(resolve_profiles(session, {GPUPROBE_TRY(gpu_reference(*gpu_))})).front();
    } else if (auto model = find_model(first.gpu);
               model && model_key(model->name) == model_key(first.gpu)) {
      gpu = *std::move(model);
    }
    for (Record& record : records) {
      Choice& choice = *record.choice;
      choice.spec = spec_.value_or(first.spec);
      choice.gpu = gpu.name;
      choice.compute_capability = gpu.compute_capability;
      choice.multiprocessors = gpu.multiprocessors;
    }
    // Without a spec of this name, `params get` could not serve them.
    const ListRequest stored{.keys = {cat("spec/", records[0].choice->spec)}};
    if (GPUPROBE_TRY(session.call(stored)).total == 0) {
      if (auto spec = implied_spec(records)) records.push_back({.spec = *std::move(spec)});
    }
    return records;
  }

  std::vector<std::string> paths_;
  std::optional<std::string> spec_;
  std::optional<std::string> gpu_;
};

const bool kImportRegistered = register_command<ImportCommand>(
    {"import", 37, "Store the GPUs of a bug report, an export, or another tuner's results",
     "gpuprobe import report.txt\n"
     "nvidia-smi -q | gpuprobe import -\n"
     "gpuprobe import results.json --spec gemm --gpu \"rtx 3090\""});

}  // namespace
}  // namespace gpuprobe
