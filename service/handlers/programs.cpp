#include <algorithm>
#include <functional>
#include <gpuprobe/types/database.hpp>
#include <map>
#include <set>

#include "io/record_text.hpp"
#include "service/handler.hpp"
#include "service/paging.hpp"
#include "service/stored_kernels.hpp"
#include "service/verdict_counts.hpp"

namespace gpuprobe {
namespace {

// What is known of a program before any record's body is read.
struct ProgramHeads {
  std::string_view name;
  // The current one first.
  std::vector<const RecordHead*> builds;
  Count written_at = 0;
};

Result<VerdictCounts> count_runs(const Call& call, const Program& program) {
  std::map<std::string, Grade> worst_by_gpu;
  for (const Record& record :
       GPUPROBE_TRY(call.find({.kinds = {RecordKind::kRun}, .subject = program.name}))) {
    const ProgramRun& run = record.run.value();
    if (run.build && (program.builds.empty() || run.build != program.builds[0].name)) continue;
    const bool has_warning = std::ranges::any_of(run.findings, [](const RunFinding& met) {
      return met.finding.severity == Severity::kWarning;
    });
    Grade& worst = worst_by_gpu[run.gpu];
    worst = std::max(worst, grade_of(run.verdict, has_warning));
  }
  VerdictCounts counts;
  for (const auto& [gpu, grade] : worst_by_gpu) count_grade(counts, grade);
  return counts;
}

Result<Program> program_of(const Call& call, const ProgramHeads& heads) {
  constexpr std::size_t kMostBuildsListed = 100;
  const std::span builds = heads.builds;
  Program program{.name = std::string(heads.name),
                  .total_builds = std::ssize(builds),
                  .written_at = heads.written_at};
  for (const RecordHead* head : builds.first(std::min(builds.size(), kMostBuildsListed))) {
    const std::optional<Record> record = GPUPROBE_TRY(call.find_key(head->key));
    if (!record || !record->binary) continue;
    program.builds.push_back({.name = build_name(*record->binary),
                              .key = head->key,
                              .images = record->binary->images,
                              .kernel_images = std::ssize(record->binary->kernels),
                              .author = record->author,
                              .written_at = head->written_at});
  }
  program.runs = GPUPROBE_TRY(count_runs(call, program));
  return program;
}

Result<ProgramsResponse> list_programs(const Call& call, const ProgramsRequest& request) {
  constexpr Count kDefaultPrograms = 100;
  constexpr Count kMostPrograms = 1000;
  std::vector<RecordHead> builds = GPUPROBE_TRY(stored_builds(call));
  const std::vector<RecordHead> runs = GPUPROBE_TRY(call.store.heads(
      {.kinds = {RecordKind::kRun}, .subject = request.name, .viewer = call.caller.owner}));
  if (request.name) {
    Result<std::vector<RecordHead>> named = builds_named(builds, *request.name);
    if (!named && runs.empty()) return named.error();
    builds = named ? *std::move(named) : std::vector<RecordHead>();
  }
  std::map<std::string_view, ProgramHeads> by_name;
  const auto program_for = [&](const RecordHead& head) -> ProgramHeads& {
    ProgramHeads& program = by_name[head.subject];
    program.name = head.subject;
    program.written_at = std::max(program.written_at, head.written_at);
    return program;
  };
  std::set<std::string_view> keys;
  for (const RecordHead& build : builds) {
    if (keys.insert(build.key).second) program_for(build).builds.push_back(&build);
  }
  for (const RecordHead& run : runs) program_for(run);

  const std::string search = lower(request.search);
  std::vector<ProgramHeads> found;
  for (auto& [name, program] : by_name) {
    if (lower(name).find(search) != std::string::npos) found.push_back(std::move(program));
  }
  if (request.newest_first)
    std::ranges::stable_sort(found, std::greater{}, &ProgramHeads::written_at);
  ProgramsResponse response{.total = std::ssize(found)};
  for (const ProgramHeads& heads :
       GPUPROBE_TRY(page_of(found, request, kDefaultPrograms, kMostPrograms)))
    response.programs.push_back(GPUPROBE_TRY(program_of(call, heads)));
  return response;
}

}  // namespace

constinit const Method kProgramsMethod = method<ProgramsRequest, list_programs>(Role::kReader);

}  // namespace gpuprobe
