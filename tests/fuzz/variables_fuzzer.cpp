// What only a dry run reads of a module: its global variables, and where its parameters lie.
#include <cstdlib>

#include "core/kernel/cubin_details.hpp"
#include "core/kernel/variables.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  (void)gpuprobe::read_parameter_places({data, size});
  (void)gpuprobe::CubinDetails::read({data, size});
  const auto variables = gpuprobe::read_variables({data, size});
  if (!variables) return 0;
  for (const gpuprobe::DeviceVariable& variable : *variables) {
    if (std::ssize(variable.initial) > variable.size) std::abort();
  }
  return 0;
}
