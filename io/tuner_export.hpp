#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>

namespace gpuprobe {

struct TunerImport {
  // These stand in for what the file says.
  std::optional<std::string> spec;
  std::optional<Profile> gpu;
  // Whether a spec of this name is stored. If none is, one that allows the values is added.
  std::function<Result<bool>(const std::string& name)> has_spec;
};

// Turns another tuner's results into the text of an export, written now.
Result<std::string> export_of_tuner_results(std::string_view text, const TunerImport& options);

}  // namespace gpuprobe
