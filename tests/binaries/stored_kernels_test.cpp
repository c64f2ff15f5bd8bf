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
