#include "io/archive.hpp"
#include "io/binary.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const auto wants = [](std::string_view, std::string_view start) { return is_binary(start); };
  Allowance allowance(size);
  const auto take = [&](std::string_view, const ByteSource& member) {
    (void)read_modules(member, {.allowance = &allowance}, {.take = [](std::vector<Kernel>&&) {}});
  };
  (void)thin_archive_members(MemorySource({data, size}));
  (void)read_archive("fuzzed", MemorySource({data, size}), {wants, take}, allowance);
  return 0;
}
