#include "io/pasted.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

bool opens_with(std::string_view text, std::string_view key) {
  const std::size_t first = text.find_first_not_of(" \t\r\n", 1);
  return text.starts_with('{') && first != text.npos && text.substr(first).starts_with(key);
}

// The JSON object that `text` starts with; all of the text if the object has no end.
std::string_view leading_object(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (in_string && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && (text[i] == '{' || text[i] == '}')) {
      depth += text[i] == '{' ? 1 : -1;
      if (depth == 0) return text.substr(0, i + 1);
    }
  }
  return text;
}

// Our own JSON objects, alone or among other text. Many other objects have a name.
std::vector<std::string_view> own_objects(std::string_view text) {
  std::vector<std::string_view> objects;
  const std::size_t whole = text.size();
  for (std::size_t open = text.find('{'); open != text.npos; open = text.find('{')) {
    text.remove_prefix(open);
    if (!opens_with(text, "\"")) {
      text.remove_prefix(1);
      continue;
    }
    const std::string_view object = leading_object(text);
    const auto has = [&](std::string_view key) { return object.find(key) != object.npos; };
    const bool is_report = opens_with(object, "\"devices\"");
    if ((object.size() == whole && (is_report || opens_with(object, "\"name\""))) ||
        (has("\"compute_capability\"") && (is_report || has("\"source\""))) ||
        (is_report && has("\"probe_error\""))) {
      objects.push_back(object);
    }
    text.remove_prefix(object.size());
  }
  return objects;
}

// Without the "> " that a reply puts before each line.
std::string without_quoting(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::size_t margin = line.starts_with('>') ? line.find_first_not_of("> ") : 0;
    plain += line.substr(std::min(margin, line.size()));
    plain += '\n';
  }
  return plain;
}

Result<std::vector<Profile>> read_own(std::string_view json) {
  if (json.find("\"devices\"") == json.npos)
    return std::vector{GPUPROBE_TRY(from_json<Profile>(json))};
  if (json.find("\"differences\"") != json.npos) {
    return GPUPROBE_TRY(from_json<GpuComparison>(json)).devices;
  }
  // `doctor --json` has its checks first, and ends with the devices.
  const std::string devices = opens_with(json, "\"version\"")
                                  ? cat('{', json.substr(json.rfind("\"devices\"")))
                                  : std::string(json);
  DevicesResponse response = GPUPROBE_TRY(from_json<DevicesResponse>(devices));
  if (response.devices.empty() && response.probe_error) {
    return invalid("the report lists no GPU: ", quoted(*response.probe_error));
  }
  return std::move(response.devices);
}

// False if it has no fact or name of a GPU.
Result<bool> make_imported(Profile& device) {
  GPUPROBE_TRY(validate(device));
  if (device.source == Source::kProbed) device.source = Source::kImported;
  device.node.reset();
  device.free_memory.reset();
  if (!device.compute_capability && device.sources.empty()) {
    if (const Result<Profile> model = find_model(device.name)) fill_gaps(device, *model);
  }
  fill_from_architecture(device);
  return std::ranges::any_of(facts(), [&](auto& fact) { return !!fact_text(device, fact); });
}

}  // namespace

Result<std::vector<Profile>> read_pasted(std::string_view text) {
  if (text.size() > kLargestListing) return read_listing(text);
  const std::string plain = text.find('{') == text.npos ? "" : without_quoting(text);
  const std::vector<std::string_view> objects = own_objects(trim(plain));
  if (objects.empty()) return read_listing(text);
  std::vector<Profile> devices;
  std::size_t listed = 0;
  for (const std::string_view object : objects) {
    for (Profile& device : GPUPROBE_TRY(read_own(object))) {
      if (++listed > kMostListedDevices) {
        return too_large("a report may have at most ", kMostListedDevices, " devices");
      }
      if (GPUPROBE_TRY(make_imported(device))) devices.push_back(std::move(device));
    }
  }
  if (devices.empty()) return invalid("the report lists no GPU");
  return devices;
}

}  // namespace gpuprobe
