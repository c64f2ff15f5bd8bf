#include "core/rules/alignment.hpp"

#include <gmock/gmock.h>
#include <vector_types.h>

#include "core/rules/check.hpp"
#include "core/rules/element_type.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr auto kTuple = layout(array_of<bool>(3), array_of<std::int64_t>(3));
static_assert(kTuple.offsets[1] == 8 && kTuple.size == 32);
static_assert(offsets_are_safe({0, 8}, array_of<bool>(3), array_of<std::int64_t>(3)));
static_assert(!offsets_are_safe({0, 3}, array_of<bool>(3), array_of<std::int64_t>(3)));
static_assert(!offsets_are_safe({0, 8}, array_of<bool>(9), array_of<std::int64_t>(3)));
static_assert(layout(array_of<double>(UINT64_MAX / 4), array_of<int>(1)).size == kLayoutOverflow);

Result<SharedLayout> layout_of(std::initializer_list<const char*> texts, bool pack = false) {
  std::vector<SharedArray> arrays;
  for (const char* text : texts) arrays.push_back(must(parse_array(text)));
  return lay_out(arrays, pack);
}

template <class T>
void expect_like(const char* name) {
  const ArrayShape shape = must(element_of(name));
  EXPECT_EQ(std::pair(shape.element_size, shape.alignment), std::pair(sizeof(T), alignof(T)))
      << name;
}

TEST(Alignment, TypesHaveTheSizesOfTheToolkit) {
  expect_like<char3>("char3");
  expect_like<uchar4>("uchar4");
  expect_like<short2>("short2");
  expect_like<float3>("float3");
  expect_like<int4>("int4");
  expect_like<double2>("double2");
  expect_like<longlong3>("longlong3");
  expect_like<std::int8_t>("int8");
  expect_like<unsigned long long>("unsigned long long");
  expect_like<std::uint16_t>("std::uint16_t");
  expect_like<float*>("float*");
  EXPECT_THAT(error_of(element_of("flaot")), HasSubstr("did you mean 'float'"));
  EXPECT_THAT(error_of(element_of("12/8")), HasSubstr("divides the size"));
}

TEST(Alignment, ArraysArePlacedWithTheLeastPadding) {
  EXPECT_THAT(must(layout_of({"bool:3", "int64:3", "half", "24/8:2"})).offsets,
              ElementsAre(0, 8, 32, 40));
  const SharedLayout packed = must(layout_of({"bool:3", "int64:3"}, true));
  EXPECT_THAT(packed.offsets, ElementsAre(24, 0));
  EXPECT_EQ(packed.size, 27);
  EXPECT_THAT(error_of(layout_of({"double:9000000000000000000"})), HasSubstr("overflows"));
}

TEST(Alignment, AcceleratesTupleLaidEndToEndIsRejected) {
  const Finding finding = must(layout_of({"bool:3@0", "int64:3@3"})).findings.at(0);
  EXPECT_EQ(finding.code, "alignment/shared-offset");
  EXPECT_EQ(finding.fix, "use the offsets 0, 8 and 32 bytes in all");
  EXPECT_THAT(must(layout_of({"bool:3@0", "int64:3@8"})).findings, IsEmpty());
  EXPECT_EQ(must(layout_of({"bool:9", "int64:3@8"})).findings.at(0).code,
            "alignment/shared-overlap");
}

CheckResult check(std::string_view pointer, const Profile& gpu = h100()) {
  const Kernel kernel{.registers = 16,
                      .pointers = {{.parameter = 1, .alignment = 16, .offset = 4}}};
  return check_launch(gpu, kernel, {.pointers = {must(parse_pointer(pointer))}});
}

TEST(Alignment, PointersPitchesAndTexturesAreCheckedAtTheirLimits) {
  for (const char* aligned : {"float4@0x7f0000000010", "in=float3@4,pitch=12", "@12,parameter=1",
                              "float@512,pitch=96,texture"}) {
    EXPECT_EQ(check(aligned).verdict, Verdict::kOk) << aligned;
  }
  EXPECT_THAT(codes(check("float4@0x7f0000000008")), ElementsAre("alignment/pointer"));
  EXPECT_THAT(codes(check("double@0,pitch=100")), ElementsAre("alignment/pitch"));
  EXPECT_THAT(codes(check("float@16,parameter=1")), ElementsAre("alignment/kernel-access"));
  EXPECT_THAT(codes(check("float@256,pitch=100,texture")),
              ElementsAre("alignment/texture", "alignment/texture-pitch"));
  // The driver accepts the launch, and the kernel then faults.
  EXPECT_EQ(check("float4@8").cuda_error, "cudaSuccess");
}

TEST(Alignment, WhatIsUnknownIsNotCalledAligned) {
  EXPECT_EQ(check("@16").verdict, Verdict::kUnknown);
  EXPECT_EQ(check("float@512,texture", any_gpu("8.6")).verdict, Verdict::kUnknown);
  EXPECT_THAT(error_of(parse_pointer("float4")), HasSubstr("TYPE@ADDRESS"));
  EXPECT_THAT(error_of(parse_pointer("float@0,pitch=-4")), HasSubstr("negative"));
}

}  // namespace
}  // namespace gpuprobe::testing
