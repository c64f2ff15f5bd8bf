// The files of JSON: launch lists, exports, baselines and Triton's metadata.
#include <sys/mman.h>

#include <cstdlib>

#include "cli/findings/accepted.hpp"
#include "core/base/text.hpp"
#include "io/file.hpp"
#include "io/records_file.hpp"
#include "io/triton.hpp"
#include "tests/support/launch_lines.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const Descriptor file(memfd_create("input", 0));
  if (!write_all(file.get(), {data, size})) std::abort();
  const std::string path = cat("/proc/self/fd/", file.get());
  (void)read_launch_lines(path);
  (void)read_triton_launch(path);
  (void)Accepted::read({}, path);
  const Result<std::vector<Record>> records = read_records({data, size});
  if (records && !read_records(write_records(*records))) std::abort();
  return 0;
}
