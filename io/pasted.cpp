#include "io/pasted.hpp"

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

bool opens_with(std::string_view text, std::string_view key) {
  return text.starts_with('{') && trim(text.substr(1)).starts_with(key);
}

// Our own JSON, alone or in a Markdown fence; empty if there is none.
std::string_view own_json(std::string_view text) {
  constexpr std::string_view kDevices = "\"devices\"";
  if (opens_with(text, kDevices) || opens_with(text, "\"name\"")) return text;
  const std::size_t key = text.find(kDevices);
  const std::size_t open = text.rfind('{', key);
  if (key == text.npos || open == text.npos || !opens_with(text.substr(open), kDevices)) return {};
  text = text.substr(open, text.find("```", open) - open);
  return text.substr(0, text.rfind('}') + 1);
}

Result<std::vector<Profile>> read_own(std::string_view json) {
  if (opens_with(json, "\"name\"")) return std::vector{GPUPROBE_TRY(from_json<Profile>(json))};
  DevicesResponse response = GPUPROBE_TRY(from_json<DevicesResponse>(json));
  if (response.devices.empty()) {
    return invalid("the report lists no GPU",
                   response.probe_error ? cat(": ", quoted(*response.probe_error)) : "");
  }
  if (response.devices.size() > kMostListedDevices) {
    return too_large("a report may have at most ", kMostListedDevices, " devices");
  }
  return std::move(response.devices);
}

}  // namespace

Result<std::vector<Profile>> read_pasted(std::string_view text) {
  const std::string_view json = text.size() > kLargestListing ? "" : own_json(trim(text));
  if (json.empty()) return read_listing(text);
  std::vector<Profile> devices = GPUPROBE_TRY(read_own(json));
  for (Profile& device : devices) {
    GPUPROBE_TRY(validate(device));
    if (device.source == Source::kProbed) device.source = Source::kImported;
    device.node.reset();
    device.free_memory.reset();
    fill_from_architecture(device);
  }
  return devices;
}

}  // namespace gpuprobe
