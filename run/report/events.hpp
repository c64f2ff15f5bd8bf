#pragma once

#include <gpuprobe/types/records.hpp>

#include "run/report/dry_note.hpp"
#include "run/report/peak_memory.hpp"

// `gpuprobe run` makes a folder and names it in GPUPROBE_GUARD. Each guarded process reads the
// settings there, appends its events to one shared file, and counts in a mapped file of its own.
// Nothing waits for the process to exit, so a crash or _exit loses nothing.
namespace gpuprobe {

constexpr const char* kGuardFolderVariable = "GPUPROBE_GUARD";
// Takes its place in a dry run.
constexpr const char* kDryFolderVariable = "GPUPROBE_DRY";
constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";
constexpr std::string_view kSettingsFile = "/settings.json";
constexpr std::string_view kEventsFile = "/events.jsonl";
// The script that stands in for nvidia-smi, its folder, and the file that it makes when it runs.
constexpr std::string_view kSmiScript = "/smi/nvidia-smi";
constexpr std::string_view kSmiFolder = "/smi";
constexpr std::string_view kSmiMark = "/smi/ran";

// A process's counters: these two, then one for each distinct launch and finding, and a few for
// each peak of its memory.
enum Counter : Count { kLaunchesUnrecorded, kLaunchesUnjudged, kFirstFreeCounter };
constexpr Count kMostDistinctLaunches = 20'000;
constexpr Count kMostReports = 1'000;
constexpr Count kMostPeaks = 250;
constexpr Count kCounters =
    kFirstFreeCounter + kMostDistinctLaunches + kMostReports + kMostPeaks * kCountersOfPeak;

struct GuardSettings {
  bool repair = false;
  // The card to pass for.
  std::optional<Profile> as;
  // Times every kernel, which makes a launch dearer. The times are sent when the process exits.
  bool time_kernels = false;
  // The launches go to a file, to be judged for other cards.
  bool records = false;
};
GPUPROBE_FIELDS(GuardSettings, repair, as, time_kernels, records)

// The time on the GPU of a kernel's launches of one shape.
struct KernelTime {
  // Mangled.
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  Count launches = 0;
  Count nanoseconds = 0;
};
GPUPROBE_FIELDS(KernelTime, kernel, grid, block, launches, nanoseconds)

// A finding, and where the guard met it.
struct Report {
  Finding finding;
  // A kernel or a CUDA call.
  std::string subject;
  std::string library;
  std::string gpu;
  // The first launch that had it.
  std::optional<Launch> launch;
  // What helps without changing the program.
  std::string workaround;
  // In the program's source, where the process can tell.
  std::string place;
  Count count = 0;

  // Reports with one key are one finding.
  std::string key() const {
    return finding.code + '\n' + name_of(finding.severity) + '\n' + subject + '\n' + gpu;
  }
  bool is_error() const { return finding.severity == Severity::kError; }
};
GPUPROBE_FIELDS(Report, finding, subject, library, gpu, launch, workaround, place, count)

// One of the optional fields is set, or none to say that the process is guarded.
struct GuardEvent {
  // The name of the process's counter file.
  std::string process;
  // Where the launch or report is counted, or the peak's first counter.
  Count counter = 0;
  // The process numbers its kernels, so that each is sent once.
  Count kernel_number = 0;
  std::optional<Kernel> kernel;
  std::optional<SeenLaunch> launch;
  std::optional<Report> report;
  // Why the process is not guarded, or no longer.
  std::optional<std::string> unguarded;
  // The reserves that go with a peak of memory.
  std::optional<ProgramMemory> peak;
  std::optional<KernelTime> time;
  // Why the run cannot decide for the card that it passes for.
  std::optional<std::string> undecided;
  // What the program had allocated when it asked how much memory its GPU has. It may allocate less
  // than the rest on a smaller one.
  std::optional<Bytes> allocated_before_asking;
  std::optional<DryNote> note;
};
GPUPROBE_FIELDS(GuardEvent, process, counter, kernel_number, kernel, launch, report, unguarded,
                peak, time, undecided, allocated_before_asking, note)

struct RunSummary {
  // The processes that were guarded.
  Count processes = 0;
  Count launches = 0;
  // Of those, the launches with a verdict of unknown.
  Count unjudged = 0;
  // Of those, the launches past the limit on distinct ones: checked, but not recorded.
  Count unrecorded = 0;
  std::vector<Report> findings;
  std::vector<std::string> not_guarded;
  // What --as left as it is.
  std::vector<std::string> not_emulated;
  std::optional<Count> exit_status;
  // Why a run with --as cannot decide for that card.
  std::vector<std::string> undecided;
  // The most that one context's allocations and module globals took.
  Bytes peak_allocated = 0;
};
GPUPROBE_FIELDS(RunSummary, processes, launches, unjudged, unrecorded, findings, not_guarded,
                not_emulated, exit_status, undecided, peak_allocated)

}  // namespace gpuprobe
