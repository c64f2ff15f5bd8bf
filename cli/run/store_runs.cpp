#include "cli/run/store_runs.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/random_word.hpp"
#include "io/scan.hpp"
#include "run/launcher/path_search.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostLaunchesOfACard = 2'000;
// Half of what the database keeps, so that one command does not push out all the others.
constexpr std::size_t kMostLaunchesOfACommand = 5'000;
constexpr std::size_t kMostReasonsOfARun = 20;

std::string file_name_of(const std::string& word) { return std::filesystem::path(word).filename(); }

bool is_python(std::string_view process) { return process.starts_with("python"); }

bool is_path(const std::string& word) { return word.find('/') != std::string::npos; }

// The first is the one that a shell would run.
std::vector<std::filesystem::path> files_of(const std::string& word) {
  return find_programs(word, is_path(word) ? "." : environment("PATH").value_or(""));
}

// The program that a command runs, which may come after a launcher such as env or mpirun.
struct StartedProgram {
  std::string name;
  // As it was typed. Empty for a script, which has no kernels of its own.
  std::string file;
};

StartedProgram started_program(std::span<const std::string> command,
                               const std::set<std::string>& launching_processes) {
  bool in_python = std::ranges::any_of(launching_processes, is_python);
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string name = file_name_of(command[i]);
    if (name.ends_with(".py") && (in_python || i == 0)) return {name};
    if (in_python && name == "-m" && i + 1 < command.size()) return {command[i + 1]};
    in_python |= is_python(name);
    if (!is_python(name) && launching_processes.contains(name)) return {name, command[i]};
  }
  if (in_python) return {file_name_of(command[0])};
  // It may have failed before its first launch. Launchers are seldom named by their path.
  const auto path = std::ranges::find_if(
      command, [](const std::string& word) { return is_path(word) && !files_of(word).empty(); });
  const std::string& file = path != command.end() ? *path : command[0];
  return {file_name_of(file), file};
}

// The records of one command, which are stored together.
class RunRecords {
 public:
  RunRecords(std::span<const std::string> command, std::span<const Tally* const> tallies, bool dry)
      : dry_(dry) {
    std::set<std::string> processes;
    for (const Tally* tally : tallies) {
      for (const Tally::Distinct& launch : tally->launches()) processes.insert(launch.seen.program);
    }
    program_ = started_program(command, processes);
    run_id_ = random_word();
  }

  // Call it first, so that the other records name the build.
  Result<> store_program(Session& session) {
    // Reading a larger program would hold up the end of every run.
    constexpr std::uintmax_t kLargestProgram = 64 * kMiB;
    if (program_.file.empty()) return {};
    const std::vector<std::filesystem::path> files = files_of(program_.file);
    std::error_code ignored;
    if (files.empty() || std::filesystem::file_size(files[0], ignored) > kLargestProgram) return {};
    Result<std::vector<Kernel>> kernels = read_kernels(files[0], {.traits = true});
    if (!kernels || kernels->empty()) return {};
    const KernelFiles program{*std::move(kernels)};
    build_ = GPUPROBE_TRY(store_build(session, files[0], program, true)).name;
    for (const Kernel& kernel : program.kernels) built_kernels_.insert(kernel.name);
    return {};
  }

  // `gpu` replaces the card that they were seen on, for a run that several cards share.
  void add_launches(const Tally& tally, std::size_t most, const std::optional<std::string>& gpu) {
    std::vector<const Tally::Distinct*> launches;
    for (const Tally::Distinct& distinct : tally.launches()) launches.push_back(&distinct);
    std::ranges::stable_sort(launches, std::greater{}, [](const Tally::Distinct* distinct) {
      return std::pair(!distinct->seen.findings.empty(), distinct->seen.count);
    });
    launches.resize(std::min(launches.size(), most));
    for (const Tally::Distinct* distinct : launches) {
      const Kernel& kernel = *distinct->kernel;
      // One that the driver could not load has nothing to tell.
      if (kernel.registers && !kernel.name.empty() && kernels_.insert(&kernel).second)
        request_.records.push_back({.kernel = kernel});
      SeenLaunch seen = distinct->seen;
      if (program_.file.empty() && is_python(seen.program)) seen.program = program_.name;
      if (seen.program == program_.name && built_kernels_.contains(kernel.name))
        seen.build = build_;
      if (!kernel.demangled.empty() && kernel.demangled != kernel.name)
        seen.demangled = kernel.demangled;
      if (dry_) seen.dry = true;
      if (gpu) seen.gpu = *gpu;
      seen.run = run_id_;
      request_.records.push_back({.launch = std::move(seen)});
    }
  }

  void add_verdict(ProgramRun run, std::vector<Report> reports) {
    std::ranges::stable_sort(reports, {}, [](const Report& report) { return !report.is_error(); });
    for (Report& report : reports) {
      if (run.findings.size() == kMostReasonsOfARun) break;
      run.findings.push_back(
          {std::move(report.finding), std::move(report.subject), std::move(report.place)});
    }
    run.doubts.resize(std::min(run.doubts.size(), kMostReasonsOfARun));
    run.program = program_.name;
    run.dry = dry_;
    run.build = build_;
    run.ended_at =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    request_.records.push_back({.run = std::move(run)});
  }

  Result<> store(Session& session) const {
    GPUPROBE_TRY(session.call(request_));
    return {};
  }

 private:
  bool dry_;
  StartedProgram program_;
  std::string run_id_;
  std::optional<std::string> build_;
  std::set<std::string> built_kernels_;
  std::set<const Kernel*> kernels_;
  PutRequest request_{.from_run = true};
};

// Why a run on a GPU that met no error still does not show that the program runs.
std::vector<std::string> doubts_about(const GuardedRun& run) {
  const RunSummary& summary = run.summary;
  std::vector<std::string> doubts = summary.undecided;
  doubts.insert(doubts.end(), summary.not_guarded.begin(), summary.not_guarded.end());
  if (run.wait_status != 0) doubts.emplace_back("the program did not end with status 0");
  if (std::ranges::any_of(run.tally.launches(),
                          [](const Tally::Distinct& launch) { return launch.seen.repaired; })) {
    doubts.emplace_back("some launches ran only because --repair changed their settings");
  }
  return doubts;
}

}  // namespace

Result<> store_run(Session& session, std::span<const std::string> command, const GuardedRun& run,
                   const GuardSettings& settings, std::vector<std::string> doubts) {
  const RunSummary& summary = run.summary;
  std::map<std::string, Count> launches_by_gpu;
  for (const Tally::Distinct& launch : run.tally.launches())
    launches_by_gpu[launch.seen.gpu] += launch.seen.count;
  for (const Report& report : summary.findings) {
    if (!report.gpu.empty()) launches_by_gpu.try_emplace(report.gpu);
  }
  if (launches_by_gpu.empty()) return {};
  // The real GPU ran the program as another, so the verdict is that card's alone.
  if (settings.as) launches_by_gpu = {{settings.as->name, summary.launches}};

  const Tally* const tally = &run.tally;
  RunRecords records(command, {&tally, 1}, false);
  GPUPROBE_TRY(records.store_program(session));
  records.add_launches(run.tally, kMostLaunchesOfACard, std::nullopt);
  for (std::string& doubt : doubts_about(run)) doubts.push_back(std::move(doubt));
  std::vector<std::string> unchecked = summary.not_emulated;
  if (summary.unjudged > 0) {
    (settings.as ? doubts : unchecked)
        .push_back(cat(counted(summary.unjudged, "launch"), " could be checked only in part"));
  }
  for (const auto& [gpu, launches] : launches_by_gpu) {
    std::vector<Report> reports;
    for (const Report& report : summary.findings) {
      if (settings.as || report.gpu.empty() || report.gpu == gpu) reports.push_back(report);
    }
    Verdict verdict = doubts.empty() ? Verdict::kOk : Verdict::kUnknown;
    if (std::ranges::any_of(reports, &Report::is_error)) verdict = Verdict::kFails;
    records.add_verdict({.gpu = gpu,
                         .verdict = verdict,
                         .doubts = doubts,
                         .unchecked = unchecked,
                         .launches = launches,
                         .peak_memory = summary.peak_allocated},
                        std::move(reports));
  }
  return records.store(session);
}

Result<> store_dry_runs(Session& session, std::span<const std::string> command,
                        std::span<const CardRun> cards) {
  std::vector<const Tally*> tallies;
  for (const CardRun& card : cards) {
    if (card.run->summary.processes > 0) tallies.push_back(&card.run->tally);
  }
  // A command that never started CUDA is no program to list.
  if (tallies.empty()) return {};
  RunRecords records(command, tallies, true);
  GPUPROBE_TRY(records.store_program(session));
  const std::size_t most = std::min(kMostLaunchesOfACard, kMostLaunchesOfACommand / cards.size());
  for (const CardRun& card : cards) {
    // An undecided run's refusals may follow from made-up values.
    if (card.doubts.empty()) records.add_launches(card.run->tally, most, card.gpu.name);
    records.add_verdict({.gpu = card.gpu.name,
                         .verdict = card.verdict,
                         .doubts = card.doubts,
                         .unchecked = card.unchecked,
                         .launches = card.run->summary.launches,
                         .peak_memory = card.peak_memory},
                        card.findings);
  }
  return records.store(session);
}

}  // namespace gpuprobe
