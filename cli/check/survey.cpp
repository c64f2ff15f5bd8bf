#include "cli/check/survey.hpp"

#include <unordered_map>

#include "io/in_order.hpp"
#include "io/threads.hpp"

namespace gpuprobe {
namespace {

struct Sightings {
  std::vector<LaunchSurvey::Name> names;
  std::unordered_map<std::string, std::size_t> places;
  bool pointers = false;

  void add(const std::string& name, std::optional<Count> line_without_resources) {
    const auto [place, added] = places.try_emplace(name, names.size());
    if (added) names.push_back({name});
    if (!names[place->second].line_without_resources)
      names[place->second].line_without_resources = line_without_resources;
  }
};

}  // namespace

Result<LaunchSurvey> survey_launches(const std::string& path) {
  constexpr Count kLinesInAPart = 4096;
  LaunchFile file = GPUPROBE_TRY(LaunchFile::open(path));
  const std::vector<LaunchFile::Part> parts = file.parts(kLinesInAPart);
  const auto survey_part = [&](std::size_t index) -> Result<Sightings> {
    Sightings seen;
    GPUPROBE_TRY(file.read(parts[index], [&](LaunchLine&& line) {
      seen.add(line.launch.kernel, line.resources ? std::nullopt : std::optional(line.line));
      seen.pointers |= !line.launch.pointers.empty();
    }));
    return seen;
  };
  Sightings all;
  GPUPROBE_TRY(make_in_order<Sightings>(
      parts.size(), usable_threads(), [&] { return survey_part; },
      [&](std::size_t, const Sightings& seen) {
        for (const LaunchSurvey::Name& name : seen.names)
          all.add(name.text, name.line_without_resources);
        all.pointers |= seen.pointers;
      }));
  return LaunchSurvey{std::move(file), std::move(all.names), all.pointers};
}

}  // namespace gpuprobe
