#include "io/launch_lines.hpp"

#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "io/file.hpp"
#include "io/json.hpp"

namespace gpuprobe {

GPUPROBE_FIELDS(LaunchLine, resources, gpu, count, runtime_version)

namespace {

constexpr Bytes kLargestFile = 256 * kMiB;
constexpr std::size_t kMostLaunches = 1'000'000;

// The launch is the first member, so its fields are found from the line's own address.
static_assert(offsetof(LaunchLine, launch) == 0);
constexpr auto kLineFields = [] {
  constexpr auto kOwn = ShapeOf<LaunchLine>::kFields;
  constexpr auto kOfLaunch = ShapeOf<Launch>::kFields;
  std::array<Field, kOfLaunch.size() + kOwn.size()> fields{};
  std::copy(kOwn.begin(), kOwn.end(),
            std::copy(kOfLaunch.begin(), kOfLaunch.end(), fields.begin()));
  return fields;
}();
constexpr Shape kLineShape{.kind = Shape::kStruct, .fields = kLineFields};

Result<> read_line(std::string_view text, LaunchLine& line) {
  if (text.starts_with('[') || text == "{") {
    return invalid("each launch must be one JSON object on a line of its own");
  }
  if (const Result<> read = read_json(text, kLineShape, &line); !read) {
    // The parser sees one line, and calls it the first.
    constexpr std::string_view kFirst = "line 1, ";
    std::string message = read.error().message;
    if (const std::size_t place = message.find(kFirst); place != std::string::npos)
      message.erase(place, kFirst.size());
    return invalid(message);
  }
  const Launch& launch = line.launch;
  if (launch.kernel.empty() || !launch.grid || !launch.block) {
    return invalid(launch.kernel.empty() ? "kernel"
                   : launch.grid         ? "block"
                                         : "grid",
                   " is missing");
  }
  if (line.resources) GPUPROBE_TRY(validate(*line.resources));
  return validate(launch);
}

}  // namespace

std::string write_launch_line(const LaunchLine& line) {
  std::string text;
  write_json(kLineShape, &line, JsonStyle::kBrief, text);
  return text += '\n';
}

Result<std::vector<LaunchLine>> read_launch_lines(const std::string& path) {
  const std::string content = GPUPROBE_TRY(read_text(path, kLargestFile));
  std::vector<LaunchLine> lines;
  std::string_view rest = content;
  for (Count number = 1; !rest.empty(); ++number) {
    const std::string_view text = trim(take_line(rest));
    if (text.empty()) continue;
    if (lines.size() == kMostLaunches)
      return too_large(path, ": more than ", kMostLaunches, " launches");
    lines.emplace_back().line = number;
    if (Result<> read = read_line(text, lines.back()); !read) {
      return at(cat(path, ", line ", number), read).error();
    }
  }
  return lines;
}

}  // namespace gpuprobe
