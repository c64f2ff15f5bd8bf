// What is typed as an argument, kernels' names, and what a tuned command prints.
#include <cstdlib>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/catalog.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/index.hpp"
#include "core/kernel/target.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/alignment.hpp"
#include "tune/numbers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  std::string_view rest(data, size);
  const std::string word(take_line(rest));
  if (const Result<Bytes> bytes = parse_size(word); bytes && *bytes < 0) std::abort();
  (void)parse_dim3(word);
  (void)parse_driver(word);
  (void)parse_pointer(word);
  (void)find_model(word, catalog().last(8));
  if (const auto target = parse_target(word); target && parse_target(to_text(*target)) != target)
    std::abort();
  if (const Result<SharedArray> array = parse_array(word))
    (void)lay_out(std::array{*array, *array}, size % 2 == 0);

  const std::array kernels{Kernel{.name = word, .demangled = demangle(word)}};
  const KernelIndex index(kernels);
  if (!index.find(word)) std::abort();
  (void)index.find(rest);

  printed_time(word);
  text_difference({}, word, rest);
  return 0;
}
