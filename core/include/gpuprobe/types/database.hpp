#pragma once

#include <gpuprobe/types/records.hpp>

// The methods that people manage the database with. In each request, `author` is as in PutRequest.
namespace gpuprobe {

// Fixes the values of a spec, or the launch of a kernel. Set one of `spec` and `kernel`.
struct PinRequest {
  using Response = PutResponse;
  static constexpr std::string_view kMethod = "Pin";

  std::string spec;
  // A name or id, among `kernels` or in the store.
  std::string kernel;
  std::vector<Kernel> kernels;
  // As in CheckRequest.
  std::optional<std::string> build;
  // A loose name, such as "h100", stands for each of its variants.
  std::vector<GpuRef> gpus;
  // As in Choice.
  Values values;
  // Only for problems between the same two powers of two as this.
  std::optional<Count> elements;
  std::string note;
  std::string author;
};
GPUPROBE_FIELDS(PinRequest, spec, kernel, kernels, build, gpus, values, elements, note, author)

// Marks values as bad, so that they are never served. Its fields are as in PinRequest.
struct BanRequest {
  using Response = PutResponse;
  static constexpr std::string_view kMethod = "Ban";

  std::string spec;
  std::string kernel;
  std::vector<Kernel> kernels;
  std::optional<std::string> build;
  std::vector<GpuRef> gpus;
  Values values;
  std::optional<Count> elements;
  std::string note;
  std::string author;
};
GPUPROBE_FIELDS(BanRequest, spec, kernel, kernels, build, gpus, values, elements, note, author)

// What a stored value does on the GPU that it is for. A ban is "enforced" while it applies.
enum class ValueState { kServed, kOutranked, kEnforced, kInapplicable };
constexpr auto words_of(ValueState) {
  return std::array{"served", "outranked", "enforced", "inapplicable"};
}

struct StoredValue {
  // For Delete.
  std::string key;
  // Of its spec or kernel.
  std::string name;
  Choice choice;
  ValueState state = ValueState::kServed;
  // Why it is outranked or no longer applies.
  std::optional<std::string> reason;
  // As in Record.
  std::string owner;
  std::string origin;
  std::string author;
  Count written_at = 0;
  std::map<std::string, std::string> unknown_fields;
};
GPUPROBE_FIELDS(StoredValue, key, name, choice, state, reason, owner, origin, author, written_at,
                unknown_fields)

struct ParametersResponse {
  // By name. Every page has them all.
  std::vector<Spec> specs;
  std::vector<StoredValue> values;
  // The values on all pages.
  Count total = 0;
  std::string store;
};
GPUPROBE_FIELDS(ParametersResponse, specs, values, total, store)

// Ties go by name, GPU, size and kind, and then the fastest comes first.
enum class ValueOrder { kName, kGpu, kKind, kTime, kWritten };
constexpr auto words_of(ValueOrder) { return std::array{"name", "gpu", "kind", "time", "written"}; }

// Lists the stored specs and values, and says which values are served.
struct ParametersRequest {
  using Response = ParametersResponse;
  static constexpr std::string_view kMethod = "Parameters";

  // A spec's name, a kernel's name or id, or a record's key.
  std::optional<std::string> name;
  // Part of a name or of a GPU's, in any case.
  std::string search;
  std::optional<ChoiceKind> kind;
  ValueOrder order = ValueOrder::kName;
  bool descending = false;
  Count offset = 0;
  // 0 means 1,000; at most 200,000.
  Count page_size = 0;
};
GPUPROBE_FIELDS(ParametersRequest, name, search, kind, order, descending, offset, page_size)

// Removes a spec with all of its values, or the values that match every filter.
struct RemoveValuesRequest {
  using Response = DeleteResponse;
  static constexpr std::string_view kMethod = "RemoveValues";

  // As in ParametersRequest.
  std::string name;
  // Only the choices that have each of these values.
  Values values;
  std::vector<ChoiceKind> kinds;
  std::vector<GpuRef> gpus;
  std::string author;
};
GPUPROBE_FIELDS(RemoveValuesRequest, name, values, kinds, gpus, author)

// Removes an imported GPU, a program with its builds, or one build. Pins and bans stay.
struct RemoveRequest {
  using Response = DeleteResponse;
  static constexpr std::string_view kMethod = "Remove";

  // A GPU's name or UUID, a program's name, or a build as "app@1a2b3c4d5e6f".
  std::string name;
  std::string author;
  // Keeps this many of the program's newest builds, and its launches.
  std::optional<Count> keep;
};
GPUPROBE_FIELDS(RemoveRequest, name, author, keep)

struct Build {
  // "app@1a2b3c4d5e6f", as requests and answers name it.
  std::string name;
  // Of its record, which lists the ids of its kernels.
  std::string key;
  // Its targets, spelled as Kernel's `arch`.
  std::vector<std::string> images;
  // Each kernel counts once for each of its targets.
  Count kernel_images = 0;
  std::string author;
  Count written_at = 0;
};
GPUPROBE_FIELDS(Build, name, key, images, kernel_images, author, written_at)

// How many kernels or GPUs have each verdict.
struct VerdictCounts {
  Count fails = 0;
  Count unknown = 0;
  // The verdict is ok, with a warning.
  Count warned = 0;
  Count ok = 0;
};
GPUPROBE_FIELDS(VerdictCounts, fails, unknown, warned, ok)

struct Program {
  // Of the file, archive or folder that was stored, or of the script that was run.
  std::string name;
  // The current build is first, and is the one that was stored last. At most 100.
  std::vector<Build> builds;
  Count total_builds = 0;
  // The GPUs on which its first build, or its script, was run. Each counts with its worst run.
  VerdictCounts runs;
  // When it was last stored or run, in milliseconds since 1970.
  Count written_at = 0;
};
GPUPROBE_FIELDS(Program, name, builds, total_builds, runs, written_at)

struct ProgramsResponse {
  std::vector<Program> programs;
  // Over all pages.
  Count total = 0;
  std::string store;
};
GPUPROBE_FIELDS(ProgramsResponse, programs, total, store)

// Lists the programs that were stored or run by name, with their builds.
struct ProgramsRequest {
  using Response = ProgramsResponse;
  static constexpr std::string_view kMethod = "Programs";

  // Exactly this program.
  std::optional<std::string> name;
  // Part of a name, in any case.
  std::string search;
  bool newest_first = false;
  Count offset = 0;
  // 0 means 100; at most 1,000.
  Count page_size = 0;
};
GPUPROBE_FIELDS(ProgramsRequest, name, search, newest_first, offset, page_size)

struct KernelVerdicts {
  // Mangled.
  std::string name;
  std::string demangled;
  // The readable name, with its parameters only where they tell overloads apart.
  std::string label;
  // One for each GPU.
  std::vector<CheckResult> results;
  // The places in `results` of the GPUs for which the kernel's package chooses other kernels.
  // No total counts those results.
  std::vector<Count> passed_over;
};
GPUPROBE_FIELDS(KernelVerdicts, name, demangled, label, results, passed_over)

struct CheckBuildResponse {
  // As "app@1a2b3c4d5e6f".
  std::string build;
  // Every kernel of the build, each with its worst verdict.
  VerdictCounts totals;
  // Every kernel of the build, for each GPU.
  std::vector<VerdictCounts> totals_by_gpu;
  // One page of those that the search finds. Those that fail on the most GPUs come first.
  std::vector<KernelVerdicts> kernels;
  // Over all pages.
  Count total = 0;
  std::string store;
};
GPUPROBE_FIELDS(CheckBuildResponse, build, totals, totals_by_gpu, kernels, total, store)

// Judges every kernel of a stored build as Check does, and gives totals and the worst kernels.
struct CheckBuildRequest {
  using Response = CheckBuildResponse;
  static constexpr std::string_view kMethod = "CheckBuild";

  // A build, or a program for its current build.
  std::string build;
  std::vector<GpuRef> gpus;
  // It is made with each kernel, so its own `kernel` is not read.
  Launch launch;
  // Words that a kernel's names must all contain, in any case.
  std::string search;
  Count offset = 0;
  // 0 means 100; at most 1,000.
  Count page_size = 0;
};
GPUPROBE_FIELDS(CheckBuildRequest, build, gpus, launch, search, offset, page_size)

struct DriversResponse {
  // How many of the stored GPUs have each driver version. Imported GPUs are left out.
  std::map<std::string, std::int64_t> gpus;
  std::string store;
};
GPUPROBE_FIELDS(DriversResponse, gpus, store)

// Which drivers do the probed GPUs have?
struct DriversRequest {
  using Response = DriversResponse;
  static constexpr std::string_view kMethod = "Drivers";
};
GPUPROBE_FIELDS(DriversRequest)

struct ExportResponse {
  // The texts of all pages, joined, are the file.
  std::string text;
  // On this page.
  Count records = 0;
  // Pass it as `cursor` for the next page; absent on the last.
  std::optional<Count> next_cursor;
  std::string store;
};
GPUPROBE_FIELDS(ExportResponse, text, records, next_cursor, store)

// Gives the caller's records as a file, for Import or gpuprobe::offline.
struct ExportRequest {
  using Response = ExportResponse;
  static constexpr std::string_view kMethod = "Export";

  // Only these specs and kernels with their values, sorted, and with nothing of this machine.
  std::vector<std::string> only;
  std::optional<Count> cursor;
};
GPUPROBE_FIELDS(ExportRequest, only, cursor)

struct ImportFile {
  // For messages.
  std::string name;
  // An export, a pasted listing, or the results of Kernel Tuner or in T4's format.
  std::string text;
};
GPUPROBE_FIELDS(ImportFile, name, text)

struct ImportResponse {
  Count records = 0;
  // How many of them were new or different.
  Count changed = 0;
  // The first 1,000 GPUs of the files, as they are now stored.
  std::vector<Profile> devices;
  std::string store;
  std::optional<Change> change;
  // How many records the store has changed since the export, and kept as they are.
  Count kept = 0;
  // The first 100 of those. `before` is the store's version, and `after` the file's.
  std::vector<ChangedRecord> conflicts;
  std::vector<std::string> notes;
};
GPUPROBE_FIELDS(ImportResponse, records, changed, devices, store, change, kept, conflicts, notes)

// Stores what the files hold, all of it or none.
struct ImportRequest {
  using Response = ImportResponse;
  static constexpr std::string_view kMethod = "Import";

  std::vector<ImportFile> files;
  // Also replaces what the store has changed since the export.
  bool replace = false;
  // The spec and the GPU that a tuner's results are for, where the file does not say.
  std::optional<std::string> spec;
  std::optional<GpuRef> gpu;
  std::string author;
};
GPUPROBE_FIELDS(ImportRequest, files, replace, spec, gpu, author)

struct HistoryResponse {
  // The newest first.
  std::vector<Change> changes;
  std::string store;
};
GPUPROBE_FIELDS(HistoryResponse, changes, store)

// Lists the changes to the caller's records.
struct HistoryRequest {
  using Response = HistoryResponse;
  static constexpr std::string_view kMethod = "History";

  // Only the changes with a lower id.
  std::optional<Count> before;
  // 0 means 20; at most 1,000.
  Count page_size = 0;
};
GPUPROBE_FIELDS(HistoryRequest, before, page_size)

// Takes a change back. A record that has changed again since is kept, and named in the notes.
struct UndoRequest {
  using Response = PutResponse;
  static constexpr std::string_view kMethod = "Undo";

  // Absent means the author's latest that has not been undone, other than an undo or a sync.
  std::optional<Count> change;
  std::string author;
  // A random word that makes the call safe to repeat: the same word gets the first answer again.
  // gpuprobe's clients fill it in.
  std::string request_id;
};
GPUPROBE_FIELDS(UndoRequest, change, author, request_id)

}  // namespace gpuprobe
