#include "cli/run/keep.hpp"

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "io/launch_lines.hpp"
#include "io/scan.hpp"

namespace gpuprobe {

namespace {

// The name on a line that holds a peak of memory and no launch.
constexpr const char* kMemoryLine = "(memory)";

// A program that asked how much memory there is may allocate less on a smaller card.
ProgramMemory on_any_card(ProgramMemory memory, const Tally& tally) {
  Bytes certain = tally.allocated_before_asking().value_or(kUnbounded);
  for (Bytes* amount : {&memory.allocated, &memory.small_allocations}) {
    const Bytes kept = std::min(*amount, certain);
    memory.reclaimable += std::exchange(*amount, kept) - kept;
    certain -= kept;
  }
  return memory;
}

// The file that the shell would run.
std::filesystem::path file_of(const std::string& command) {
  if (command.find('/') != command.npos) return command;
  const std::string folders = environment("PATH").value_or("");
  std::error_code ignored;
  for (const std::string_view folder : split(folders, ':')) {
    const std::filesystem::path file = std::filesystem::path(folder) / command;
    if (std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return {};
}

// Stores the build of the program that was started, and names it in the launches of its kernels.
Result<> add_build(Session& session, const std::string& command, std::span<Record> records) {
  // Reading a larger program would hold up the end of every run.
  constexpr std::uintmax_t kLargestProgram = 64 * kMiB;
  const std::filesystem::path file = file_of(command);
  const auto is_its_launch = [&](const Record& record) {
    return record.launch && record.launch->program == file.filename();
  };
  std::error_code ignored;
  if (std::ranges::none_of(records, is_its_launch) ||
      std::filesystem::file_size(file, ignored) > kLargestProgram)
    return {};
  // An interpreter has no kernels of its own.
  const Result<std::vector<Kernel>> kernels = read_kernels(file, {.traits = true});
  if (!kernels) return {};
  const StoredBuild build = GPUPROBE_TRY(store_build(session, file, *kernels));
  std::set<std::string_view> names;
  for (const Kernel& kernel : *kernels) names.insert(kernel.name);
  for (Record& record : records) {
    if (record.launch && is_its_launch(record) && names.contains(record.launch->launch.kernel))
      record.launch->build = build.name;
  }
  return {};
}

}  // namespace

std::string launch_lines(const GuardedRun& run) {
  const Tally& tally = run.tally;
  std::string lines;
  for (const auto& [seen, kernel, memory, seen_on] : tally.launches()) {
    LaunchLine line{
        .launch = seen.launch, .resources = *kernel, .gpu = seen.gpu, .count = seen.count};
    if (memory) line.launch.memory = on_any_card(*memory, tally);
    line.launch.seen_on = seen_on;
    lines += write_launch_line(line);
  }
  for (const ProgramMemory& peak : tally.peaks()) {
    const auto has_it = [&](const Tally::Distinct& launch) {
      return launch.memory && covers(*launch.memory, peak);
    };
    if (std::ranges::any_of(tally.launches(), has_it)) continue;
    // One thread of an empty kernel runs anywhere, so only the memory decides this line.
    LaunchLine line{.launch = {.kernel = kMemoryLine, .grid = Dim3{}, .block = Dim3{}},
                    .resources = Kernel{.registers = 1, .static_shared = 0, .stack = 0},
                    .count = 0};
    line.launch.memory = on_any_card(peak, tally);
    lines += write_launch_line(line);
  }
  return lines;
}

Result<> store_launches(Session& session, const Tally& tally, const std::string& command) {
  constexpr std::size_t kMostStored = 2'000;
  std::vector<const Tally::Distinct*> launches;
  for (const Tally::Distinct& distinct : tally.launches()) launches.push_back(&distinct);
  if (launches.empty()) return {};
  std::ranges::stable_sort(launches, std::greater{}, [](const Tally::Distinct* distinct) {
    return std::pair(!distinct->seen.findings.empty(), distinct->seen.count);
  });
  launches.resize(std::min(launches.size(), kMostStored));

  std::random_device random;
  const std::string run = cat(random(), '-', random());
  PutRequest request;
  std::set<const Kernel*> kernels;
  for (const Tally::Distinct* distinct : launches) {
    const Kernel* kernel = distinct->kernel;
    // One that the driver could not load has nothing to tell.
    if (kernel->registers && !kernel->name.empty() && kernels.insert(kernel).second) {
      request.records.push_back({.kernel = *kernel});
    }
    request.records.emplace_back().launch.emplace(distinct->seen).run = run;
  }
  GPUPROBE_TRY(add_build(session, command, request.records));
  GPUPROBE_TRY(session.call(request));
  return {};
}

}  // namespace gpuprobe
