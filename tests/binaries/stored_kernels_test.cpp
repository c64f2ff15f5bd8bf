#include <gmock/gmock.h>

#include "io/records_file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

Record instance_of_map(Count number, const std::string& arch) {
  return {.kernel = Kernel{.name = cat("_Z3mapILi", number, "ELi1EEvv"),
                           .demangled = cat("void map<", number, ", 1>()"),
                           .arch = arch,
                           .registers = 16,
                           .static_shared = 0,
                           .stack = 0,
                           .id = cat(number, arch),
                           .image = ImageKind::kCubin}};
}

TEST(StoredKernels, EachNameOfABatchGetsTheImagesOfItsOwnNewestBuild) {
  const Home home;
  std::vector<Record> records;
  std::string lines;
  for (Count i = 0; i < 3; ++i) {
    records.insert(records.end(), {instance_of_map(i, "sm_80"), instance_of_map(i, "sm_90")});
    lines += cat(R"({"grid": 1, "block": 32, "kernel": ")", records.back().kernel->name, "\"}\n");
  }
  records.push_back(
      {.binary = Binary{.id = "old", .kernels = {"0sm_80", "0sm_90", "1sm_80", "1sm_90"}}});
  records.push_back({.binary = Binary{.id = "new", .kernels = {"1sm_80"}}});
  ASSERT_EQ(home.gpuprobe({"import", "-"}, write_records(records)).status, 0);
  const std::string said = home.gpuprobe({"check", "--launches", "-", "--gpu", "sm_90"}, lines).out;
  EXPECT_THAT(said, ::testing::HasSubstr("--> map<1, 1> (line 2) on"));
  EXPECT_THAT(said, ::testing::HasSubstr("2 ok, 1 failing"));
}

TEST(StoredKernels, AReadableNameFindsEveryImageAmongManyThousandsOfItsTemplate) {
  const Home home;
  std::vector<Record> records;
  for (Count i = 0; i < 10'050; ++i) records.push_back(instance_of_map(i, "sm_80"));
  records.push_back(instance_of_map(7, "sm_90"));
  ASSERT_EQ(home.gpuprobe({"import", "-"}, write_records(records)).status, 0);
  const auto check = [&](const char* name, const char* gpu) {
    return home.gpuprobe({"check", "--stored", name, "--block", "32", "--gpu", gpu});
  };
  EXPECT_EQ(check("map<7, 1>", "sm_90").status, 0);
  EXPECT_EQ(check("map<10049, 1>", "sm_80").status, 0);
  EXPECT_EQ(check("map<10049, 1>", "sm_90").status, 1);
  EXPECT_THAT(check("map", "sm_80").err, ::testing::HasSubstr("name one in full"));
  EXPECT_THAT(check("map<7,1>", "sm_80").err, ::testing::HasSubstr("as inspect prints it"));
}

}  // namespace
}  // namespace gpuprobe::testing
