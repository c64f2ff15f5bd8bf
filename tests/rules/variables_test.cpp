#include "core/kernel/variables.hpp"

#include <gmock/gmock.h>

#include "core/base/numbers.hpp"
#include "io/binary.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

constexpr const char* kVariableImages[] = {"variables.cubin", "variables.unlinked.cubin",
                                           "variables.ptx"};

std::string variables_image(const char* name) {
  return must(read_file(build_path(cat("test-kernels/rules/", name)), kGiB));
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST(Variables, CubinsAndPtxGiveEachOnesNameSizeAndValue) {
  using Space = DeviceVariable::Space;
  for (const char* image : kVariableImages) {
    SCOPED_TRACE(image);
    std::map<std::string, DeviceVariable> by_name;
    for (DeviceVariable& variable : must(read_variables(variables_image(image)))) {
      by_name[variable.name] = variable;
    }
    EXPECT_EQ(by_name.at("table").size, 3 * kMiB);
    EXPECT_EQ(by_name.at("table").initial, "");
    EXPECT_EQ(by_name.at("primes").initial, bytes_of(std::array{2, 3, 5, -7}));
    EXPECT_EQ(by_name.at("half_way").initial, bytes_of(0.5F));
    EXPECT_EQ(by_name.at("half_way").space, Space::kGlobal);
    EXPECT_EQ(by_name.at("weight").initial, bytes_of(2.0));
    EXPECT_EQ(by_name.at("weight").space, Space::kConstant);
    EXPECT_EQ(by_name.at("shared_with_host").initial, bytes_of(9));
    EXPECT_EQ(by_name.at("shared_with_host").space, Space::kManaged);
  }
}

TEST(Variables, AKernelKnowsItsModulesGlobalsAndItsOwnCalls) {
  for (const char* image : kVariableImages) {
    const BinaryFile file = must(read_binary_bytes(variables_image(image)));
    ASSERT_EQ(file.kernels.size(), 3);
    for (const Kernel& kernel : file.kernels) {
      SCOPED_TRACE(cat(image, ' ', kernel.name));
      // The table takes two pages. The primes, the float and printf's format take 512 bytes each.
      EXPECT_EQ(kernel.module_globals, 4 * kMiB + 3 * 512);
      EXPECT_EQ(kernel.calls_printf, kernel.name == "prints");
      EXPECT_EQ(kernel.calls_malloc, kernel.name == "allocates");
    }
  }
}

TEST(Variables, HandWrittenPtxMayLeaveOutLengthsAndUseDecimals) {
  const auto variables = must(read_variables(
      ".version 7.0\n.target sm_75\n.extern .global .b8 elsewhere[99];\n.global .texref image;\n"
      ".global .s16 steps[] = { -1, 2 };\n.const .f32 grid[2][2] = {{1.5, 0.0}, {-2.0, 0.0}};\n"
      ".global .u64 where = generic(steps);\n"));
  ASSERT_EQ(variables.size(), 3);
  EXPECT_EQ(variables[0].size, 4);
  EXPECT_EQ(variables[0].initial, bytes_of(std::array<short, 2>{-1, 2}));
  EXPECT_EQ(variables[1].initial, bytes_of(std::array{1.5F, 0.0F, -2.0F, 0.0F}));
  EXPECT_EQ(variables[2].initial, std::string(8, '\0'));
}

}  // namespace
}  // namespace gpuprobe::testing
