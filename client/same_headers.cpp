#include <cstdio>
#include <cstdlib>
#include <gpuprobe/gpuprobe.hpp>

#include "core/base/shape.hpp"
#include "service/api.hpp"

namespace gpuprobe {

bool detail::library_has(Fingerprint wanted) {
  for (const Method* method : methods()) {
    if (wanted == method->request->fingerprint || wanted == method->response->fingerprint)
      return true;
  }
  return wanted == kLaunchFingerprint || wanted == kLookupFingerprint ||
         wanted == kClientFingerprint || wanted == fingerprint<CheckResult>() ||
         wanted == fingerprint<Kernel>() || wanted == fingerprint<Profile>();
}

void detail::exit_for_other_headers() {
  std::fprintf(stderr, "gpuprobe: %s\n", kOtherHeaders);
  std::exit(2);
}

}  // namespace gpuprobe
