#pragma once

#include <gpuprobe/types/records.hpp>

// `gpuprobe run` makes a folder and names it in GPUPROBE_GUARD. Each guarded process reads the
// settings there, appends its events to one shared file, and counts in a mapped file of its own.
// Nothing waits for the process to exit, so a crash or _exit loses nothing.
namespace gpuprobe {

constexpr const char* kGuardFolderVariable = "GPUPROBE_GUARD";
constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";
constexpr std::string_view kSettingsFile = "/settings.json";
constexpr std::string_view kEventsFile = "/events.jsonl";

// A process's counters: these two, then one for each distinct launch and finding.
enum Counter : Count { kLaunchesUnrecorded, kLaunchesUnjudged, kFirstFreeCounter };
constexpr Count kMostDistinctLaunches = 20'000;
constexpr Count kMostReports = 1'000;
constexpr Count kCounters = kFirstFreeCounter + kMostDistinctLaunches + kMostReports;

struct GuardSettings {
  bool repair = false;
  // The card to pass for.
  std::optional<Profile> as;
};
GPUPROBE_FIELDS(GuardSettings, repair, as)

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
  std::string key() const { return finding.code + '\n' + subject + '\n' + gpu; }
};
GPUPROBE_FIELDS(Report, finding, subject, library, gpu, launch, workaround, place, count)

// One of the optional fields is set, or none to say that the process is guarded.
struct GuardEvent {
  // The name of the process's counter file.
  std::string process;
  // Where the launch or report is counted.
  Count counter = 0;
  // The process numbers its kernels, so that each is sent once.
  Count kernel_number = 0;
  std::optional<Kernel> kernel;
  std::optional<SeenLaunch> launch;
  std::optional<Report> report;
  // Why the process is not guarded, or no longer.
  std::optional<std::string> unguarded;
};
GPUPROBE_FIELDS(GuardEvent, process, counter, kernel_number, kernel, launch, report, unguarded)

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
};
GPUPROBE_FIELDS(RunSummary, processes, launches, unjudged, unrecorded, findings, not_guarded,
                not_emulated, exit_status)

}  // namespace gpuprobe
