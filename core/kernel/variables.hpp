#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>

// The __device__, __constant__ and __managed__ variables that a module defines.
namespace gpuprobe {

class Elf;
namespace ptx {
struct Module;
}

struct DeviceVariable {
  enum class Space { kGlobal, kConstant, kManaged };

  std::string name;
  Bytes size = 0;
  Space space = Space::kGlobal;
  // Its first bytes; the rest are zero. An address that only the loader knows reads as zero.
  std::string initial;
};

// `image` is a cubin or PTX.
Result<std::vector<DeviceVariable>> read_variables(std::string_view image);

// What the __device__ variables take of a GPU's memory. The driver allocates each on its own.
Bytes module_globals(const Elf& cubin, std::string_view bytes);
Bytes module_globals(const ptx::Module& module);

}  // namespace gpuprobe
