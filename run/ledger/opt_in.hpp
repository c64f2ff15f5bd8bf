#pragma once

#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"

namespace gpuprobe {

// A warning, if the GPU refuses to let the kernel opt into this much dynamic shared memory.
inline std::optional<Finding> opt_in_refusal(const Profile& gpu, const Kernel& kernel,
                                             Bytes bytes) {
  for (Finding& finding :
       check_launch(gpu, kernel, {.dynamic_shared = bytes, .opt_in = bytes}).findings) {
    if (!is(finding, FindingCode::kSharedTooLarge)) continue;
    finding.code = code_text(FindingCode::kOptInRefused);
    finding.severity = Severity::kWarning;
    finding.message = "the program opts into more shared memory than this GPU can give a block";
    return std::move(finding);
  }
  return std::nullopt;
}

}  // namespace gpuprobe
