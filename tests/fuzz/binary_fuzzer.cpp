// Cubins, fatbins and host ELF files, and then the rules on whatever was read from them.
#include <cstdlib>

#include "core/kernel/index.hpp"
#include "core/rules/check.hpp"
#include "io/binary.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  static const Profile gpu = profile_of(*find_architecture(ComputeCapability{9, 0}));
  const Result<BinaryFile> file = read_binary_bytes({data, size}, {.traits = true});
  (void)read_binary_bytes({data, size}, {.name = "tiled", .sm = 90});
  if (!file) return 0;
  for (const Kernel& kernel : file->kernels) {
    if (!validate(kernel)) std::abort();
  }
  const KernelIndex index(file->kernels);
  for (const KernelIndex::Group& images : index.groups()) {
    check_images(gpu, images, {});
    check_images(gpu, images, {.grid = Dim3{8}, .block = Dim3{512}, .dynamic_shared = 1});
  }
  return 0;
}
