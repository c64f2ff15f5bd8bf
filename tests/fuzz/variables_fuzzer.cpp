#include <cstdlib>

#include "core/kernel/variables.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto variables = gpuprobe::read_variables({data, size});
  if (!variables) return 0;
  for (const gpuprobe::DeviceVariable& variable : *variables) {
    if (std::ssize(variable.initial) > variable.size) std::abort();
  }
  return 0;
}
