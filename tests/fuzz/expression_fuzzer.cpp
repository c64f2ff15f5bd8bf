#include <cstdlib>

#include "core/spec/expression.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const std::vector<std::string> names{"a", "b"};
  const Result<Expression> expression = Expression::parse({data, size}, names);
  if (!expression) return 0;
  const auto at = [&](std::int64_t a, std::int64_t b) {
    const char* fault = nullptr;
    return expression->evaluate(std::array{a, b}, fault);
  };
  for (const std::int64_t a : {INT64_MIN, std::int64_t{-1}, std::int64_t{0}, INT64_MAX}) {
    const bool b_matters = at(a, 63) != at(a, -1);
    if (b_matters && (expression->uses() & 2) == 0) std::abort();
  }
  return 0;
}
