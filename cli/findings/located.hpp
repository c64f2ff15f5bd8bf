#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// A finding with what it is about, which is all that SARIF and a baseline need to know.
struct LocatedFinding {
  const Finding& finding;
  // The mangled name. Empty if the finding is about no kernel.
  std::string_view kernel;
  std::string_view gpu;
  // The file that a person should open, and the line if there is one. It may be empty.
  std::string_view file;
  Count line = 0;
  // The binary that holds the kernel, by a name that stays the same from run to run. A baseline
  // accepts a finding only in the binary that it was found in. It may be empty.
  std::string_view binary;
};

// A verdict of unknown as if it were a finding, so that SARIF shows it and a baseline can accept
// it.
Finding unknown_as_finding(const std::vector<std::string>& unchecked);

// The name of `file` for LocatedFinding's `binary`: its path within the folder or archive that was
// checked, or else its base name.
std::string_view binary_name(std::string_view checked_path, std::string_view file);

}  // namespace gpuprobe
