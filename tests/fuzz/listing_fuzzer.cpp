#include <cstdlib>

#include "core/device/facts.hpp"
#include "core/device/merge.hpp"
#include "io/pasted.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const Result<std::vector<Profile>> devices = read_pasted({data, size});
  if (!devices) return 0;
  if (devices->empty()) std::abort();
  for (const Profile& device : *devices) {
    if (!validate(device)) std::abort();
    if (same_card(device, devices->front())) merged(device, devices->front());
  }
  return 0;
}
