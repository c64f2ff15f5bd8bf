#include <gpuprobe/types/database.hpp>
#include <set>

#include "io/record_text.hpp"
#include "service/handler.hpp"
#include "service/paging.hpp"
#include "service/stored_kernels.hpp"

namespace gpuprobe {
namespace {

// `builds` are all of one program's, the current one first.
Result<Program> program_of(const Call& call, std::span<const RecordHead* const> builds) {
  constexpr std::size_t kMostBuildsListed = 100;
  Program program{.name = builds.front()->subject, .total_builds = std::ssize(builds)};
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
  return program;
}

Result<ProgramsResponse> list_programs(const Call& call, const ProgramsRequest& request) {
  constexpr Count kDefaultPrograms = 100;
  constexpr Count kMostPrograms = 1000;
  std::vector<RecordHead> builds = GPUPROBE_TRY(stored_builds(call));
  if (request.name) builds = GPUPROBE_TRY(builds_named(builds, *request.name));
  const std::string search = lower(request.search);
  std::map<std::string_view, std::vector<const RecordHead*>> by_program;
  std::vector<std::string_view> names;
  std::set<std::string_view> keys;
  for (const RecordHead& build : builds) {
    if (lower(build.subject).find(search) == std::string::npos || !keys.insert(build.key).second)
      continue;
    if (!by_program.contains(build.subject)) names.push_back(build.subject);
    by_program[build.subject].push_back(&build);
  }
  if (!request.newest_first) std::ranges::sort(names);
  ProgramsResponse response{.total = std::ssize(names)};
  for (const std::string_view name :
       GPUPROBE_TRY(page_of(names, request, kDefaultPrograms, kMostPrograms)))
    response.programs.push_back(GPUPROBE_TRY(program_of(call, by_program[name])));
  return response;
}

}  // namespace

constinit const Method kProgramsMethod = method<ProgramsRequest, list_programs>(Role::kReader);

}  // namespace gpuprobe
