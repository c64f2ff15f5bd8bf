#include "cli/findings/located.hpp"

#include "core/base/text.hpp"

namespace gpuprobe {

Finding unknown_as_finding(const std::vector<std::string>& unchecked) {
  return {.code = name_of(Verdict::kUnknown),
          .severity = Severity::kWarning,
          .message = cat("could not be judged: ", join(unchecked, "; "))};
}

std::string_view binary_name(std::string_view checked_path, std::string_view file) {
  if (file.size() <= checked_path.size() || !file.starts_with(checked_path))
    return file.substr(file.rfind('/') + 1);
  file.remove_prefix(checked_path.size());
  return file.substr(file.starts_with('/') ? 1 : 0);
}

}  // namespace gpuprobe
