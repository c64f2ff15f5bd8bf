#include "tune/numbers.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "core/kernel/cubin.hpp"
#include "tests/support/fixtures.hpp"
#include "tune/compiler.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

template <class T>
std::string bytes_of(std::initializer_list<T> numbers) {
  return {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(T)};
}

TEST(PrintedTime, IsTheLastNumberWithAUnitOrElseTheLastNumber) {
  EXPECT_EQ(printed_time("1.5\n"), 1.5);
  EXPECT_EQ(printed_time("n=4096 time=2e-1"), 0.2);
  EXPECT_EQ(printed_time("warm-up 9 ms\r\ntook 250us (300 GFLOPS), 4 runs\r\n"), 0.25);
  EXPECT_EQ(printed_time("Elapsed: 2 seconds."), 2000);
  EXPECT_EQ(printed_time("{\"time_ms\": 3}"), 3);
  for (const char* text : {"", "done", "0 ms", "-1", "nan", "inf ms", "3 errors"})
    EXPECT_EQ(printed_time(text), std::nullopt) << text;
}

TEST(Outputs, RealsMayDifferByTheToleranceAndIntegersNotAtAll) {
  TuneJob job{.tolerance = 0.01};
  const auto floats = [&](float actual, float expected) {
    return array_difference(job, NumberType::kFloat32, bytes_of({1.0f, actual}),
                            bytes_of({1.0f, expected}));
  };
  EXPECT_EQ(floats(100.5f, 100), std::nullopt);
  EXPECT_EQ(floats(102, 100), "[1] is 102, not 100");
  EXPECT_TRUE(floats(NAN, 100));
  EXPECT_TRUE(floats(100, INFINITY));
  EXPECT_TRUE(floats(0, 1e-20f));
  EXPECT_EQ(array_difference(job, NumberType::kInt32, bytes_of({-1001}), bytes_of({-1000})),
            "[0] is -1001, not -1000");
  EXPECT_EQ(text_difference(job, "sum: 100.5\r\n", "sum: 100"), std::nullopt);
  EXPECT_TRUE(text_difference(job, "1001", "1000"));
  EXPECT_TRUE(text_difference(job, "1.0", "1.0 2.0"));
}

TEST(Arguments, HaveTheBytesOfTheirType) {
  EXPECT_EQ(must(array_bytes({.type = NumberType::kFloat16, .fill = Fill::kIndex}, 3)),
            bytes_of<std::uint16_t>({0, 0x3c00, 0x4000}));
  EXPECT_EQ(must(scalar_bytes({.type = NumberType::kBfloat16, .number = -2}, {})),
            bytes_of<std::uint16_t>({0xc000}));
  EXPECT_EQ(must(scalar_bytes({.type = NumberType::kInt64}, -5)), bytes_of<std::int64_t>({-5}));
  EXPECT_THAT(error_of(scalar_bytes({.type = NumberType::kInt32}, Count{1} << 31)),
              HasSubstr("does not fit int32"));
  const KernelArgument digits{.type = NumberType::kUint8, .fill = Fill::kRandom, .number = 10};
  const std::string drawn = must(array_bytes(digits, 1000));
  EXPECT_EQ(drawn, must(array_bytes(digits, 1000)));
  EXPECT_EQ(std::ranges::min(drawn), 0);
  EXPECT_EQ(std::ranges::max(drawn), 9);
}

TEST(Nvrtc, CompilesATemplateWithTheParametersAsMacros) {
  if (is_emulated()) GTEST_SKIP() << "this toolkit's NVRTC is for another processor";
  TuneJob job{.source = "/nowhere/tile.cu", .kernel = "tile<SIZE>"};
  const std::string source = R"(
    #include <cuda_fp16.h>
    template <int N> __global__ void tile(float* p) {
      static_assert(N > 0, "empty tile");
      __shared__ float s[N];
      s[threadIdx.x] = p[0];
      __syncthreads();
      p[1] = s[3];
    })";
  const Result<CompiledKernel> compiled = Compiler(job, source, {8, 6}).compile({{"SIZE", 100}});
  const Kernel kernel = must(read_cubin(must(compiled).cubin)).at(0);
  EXPECT_EQ(kernel.name, compiled->mangled_name);
  EXPECT_EQ(kernel.static_shared, 400);
  EXPECT_THAT(error_of(Compiler(job, source, {8, 6}).compile({{"SIZE", 0}})),
              HasSubstr("empty tile"));
  job.compiler_options = {"-arch=compute_86"};
  EXPECT_THAT(error_of(Compiler(job, source, {8, 6}).compile({{"SIZE", 100}})),
              HasSubstr("no cubin"));
}

}  // namespace
}  // namespace gpuprobe::testing
