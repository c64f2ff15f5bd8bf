#pragma once

#include <gpuprobe/types/records.hpp>

namespace gpuprobe {

// A node gives the fleet only the GPUs that it probed itself. A listing or another machine's export
// that was imported there says nothing about what the fleet has.
inline bool stays_on_node(const Record& record, const std::string& node) {
  return record.device && (record.device->source != Source::kProbed || record.device->node != node);
}

}  // namespace gpuprobe
