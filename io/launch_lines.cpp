#include "io/launch_lines.hpp"

#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "io/file.hpp"
#include "io/json.hpp"

namespace gpuprobe {

GPUPROBE_FIELDS(LaunchLine, resources, gpu, count, runtime_version)

namespace {

constexpr Bytes kLargestFile = kGiB;
constexpr Count kMostLines = 10'000'000;
constexpr Bytes kLongestLaunchLine = kMiB;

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
  if (std::ssize(text) > kLongestLaunchLine)
    return too_large("longer than the limit of ", size_text(kLongestLaunchLine));
  GPUPROBE_TRY(read_json(text, kLineShape, &line));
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

Result<LaunchFile> LaunchFile::open(const std::string& path) {
  LaunchFile file;
  file.path_ = path;
  file.text_ = GPUPROBE_TRY(read_text(path, kLargestFile));
  if (file.parts(kMostLines).size() > 1)
    return too_large(path, ": more than ", kMostLines, " lines");
  return file;
}

std::vector<LaunchFile::Part> LaunchFile::parts(Count lines) const {
  std::vector<Part> parts;
  std::string_view rest = text_;
  for (Count first = 1; !rest.empty(); first += lines) {
    const std::string_view start = rest;
    for (Count taken = 0; taken < lines && !rest.empty(); ++taken) take_line(rest);
    parts.push_back({start.substr(0, start.size() - rest.size()), first});
  }
  return parts;
}

Result<> LaunchFile::read(Part part, const std::function<void(LaunchLine&&)>& take) const {
  for (Count number = part.first_line; !part.text.empty(); ++number) {
    const std::string_view text = trim(take_line(part.text));
    if (text.empty()) continue;
    LaunchLine line;
    line.line = number;
    if (Result<> read = read_line(text, line); !read)
      return at(cat(path_, ", line ", number), read);
    take(std::move(line));
  }
  return {};
}

}  // namespace gpuprobe
