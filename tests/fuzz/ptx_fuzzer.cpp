#include <cstdlib>

#include "core/kernel/ptx.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const Result<std::vector<Kernel>> kernels = read_ptx({data, size});
  if (!kernels) return 0;
  for (const Kernel& kernel : *kernels) {
    for (const PointerNeed& need : kernel.pointers) {
      if (need.offset < 0 || need.offset >= need.alignment) std::abort();
    }
  }
  return 0;
}
