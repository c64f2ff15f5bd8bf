#include <cstdlib>

#include "core/explain/explain.hpp"
#include "core/explain/log.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const ExplainResponse response = explain(excerpt({data, size}));
  if (response.certain && response.causes.size() != 1) std::abort();
  if (!response.certain && response.next_steps.empty()) std::abort();
  return 0;
}
