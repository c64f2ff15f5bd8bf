#pragma once

#include <gpuprobe/types/device.hpp>

namespace gpuprobe {

struct DrySettings {
  // The card to answer as. Its architecture is known.
  Profile gpu;
  // Where compiled PTX is kept.
  std::string cache;
  // The copies of these programs that there are, best first.
  std::vector<std::string> ptxas;
  std::vector<std::string> addr2line;
};
GPUPROBE_FIELDS(DrySettings, gpu, cache, ptxas, addr2line)

}  // namespace gpuprobe
