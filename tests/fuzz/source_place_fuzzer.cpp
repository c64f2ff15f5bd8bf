// A program's output and addr2line's, in which a dry run looks for the user's source line.
#include <cstdlib>

#include "run/report/source_place.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const std::string_view output(data, size);
  const auto is_kernel = [](std::string_view function) { return function.starts_with("saxpy"); };
  for (const std::string& place :
       {place_in_traceback(output), place_in_addr2line(output, is_kernel)}) {
    if (place.find('\n') != place.npos || place.size() > size + 2) std::abort();
  }
  return 0;
}
