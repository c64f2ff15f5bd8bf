// The symbols of a shared library that a dry run replaces, and the facade that is made from them.
#include <sys/mman.h>

#include <cstdlib>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "run/dry/loader/facade.hpp"

namespace gpuprobe::dry {
namespace {

Result<Exports> exports_in(std::string_view library) {
  const Descriptor file(memfd_create("input", 0));
  if (!write_all(file.get(), library)) std::abort();
  return read_exports(cat("/proc/self/fd/", file.get()));
}

}  // namespace
}  // namespace gpuprobe::dry

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe::dry;
  const auto exports = exports_in({data, size});
  if (!exports) return 0;
  const auto offered = exports_in(make_facade(*exports, "stand-ins"));
  if (!offered || offered->functions != exports->functions) std::abort();
  return 0;
}
