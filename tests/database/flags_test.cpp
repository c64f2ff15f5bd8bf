#include "tests/database/commands.hpp"

namespace gpuprobe::testing {
namespace {

TEST_F(Stored, FlagsForSeveralGpusAreAPinThatSuitsThemAllOrARefusal) {
  succeeds({"params", "add", source_path("examples/hvm.toml")});
  succeeds({"params", "pin", "hvm.evaluator", "L=2048", "G=64M", "--gpu", "t4"});
  succeeds({"params", "pin", "hvm.evaluator", "L=1280", "G=64M", "--gpu", "a10"});
  const Arguments flags{"params", "get", "hvm.evaluator", "--flags", "--gpu=t4", "--gpu=a10"};
  EXPECT_EQ(succeeds(flags).out, "-DG=67108864 -DL=1280\n");
  succeeds({"params", "ban", "hvm.evaluator", "L=1280", "--gpu", "t4"});
  EXPECT_EQ(succeeds(flags).out, "-DG=67108864 -DL=2048\n");
  succeeds({"params", "ban", "hvm.evaluator", "L=2048", "--gpu", "a10"});
  EXPECT_EQ(home.gpuprobe(flags).status, 1);
}

TEST_F(Stored, FlagsForSeveralGpusAreTheValuesMeasuredAsGoodOnThemAll) {
  const auto import = [&](const char* gpu, std::array<double, 3> times) {
    succeeds({"import", "-"},
             cat(R"({"device_name": ")", gpu,
                 R"(", "kernel_name": "k", "tune_params_keys": ["block_size_x", "y"],)",
                 R"("cache": {"1,3": {"block_size_x": 256, "y": 3, "time": )", times[0],
                 R"(}, "2,2": {"block_size_x": 512, "y": 2, "time": )", times[1],
                 R"(}, "3,1": {"block_size_x": 768, "y": 1, "time": )", times[2], "}}}"));
  };
  import("Tesla T4", {1, 1.1, 2});
  import("NVIDIA A10", {20, 11, 10});
  EXPECT_EQ(succeeds({"params", "get", "k", "--flags", "--gpu=t4", "--gpu=a10"}).out,
            "-Dblock_size_x=512 -Dy=2\n");
}

// Only the 2,048 fastest measurements of each GPU are read at first.
TEST_F(Stored, TheAnswerIsTheSameHoweverFarDownItLiesAmongTheMeasurements) {
  constexpr Count kMeasured = 5000;
  const auto import = [&](const char* gpu, auto time_of) {
    std::vector<std::string> entries;
    for (Count i = 0; i < kMeasured; ++i)
      entries.push_back(cat('"', i, R"(": {"x": )", i % 100, R"(, "y": )", i / 100, R"(, "time": )",
                            time_of(i), '}'));
    succeeds({"import", "-"},
             cat(R"({"device_name": ")", gpu, R"(", "kernel_name": "k", )",
                 R"("tune_params_keys": ["x", "y"], "cache": {)", join(entries, ","), "}}"));
  };
  import("Tesla T4", [](Count i) { return 1 + i;
});
  import("NVIDIA A10", [](Count i) { return 1 + std::abs(i - 4998);
  }  // namespace
);
EXPECT_EQ(served("k"), "measured x=0 y=0");
EXPECT_EQ(succeeds({"params", "get", "k", "--flags", "--gpu=t4", "--gpu=a10"}).out,
          "-Dx=99 -Dy=24\n");
succeeds({"params", "add", "-"},
         "name = 'k'\n[parameters]\nx = {min = 0, max = 99}\ny = {min = 30, max = 49}");
EXPECT_EQ(served("k"), "measured x=0 y=30");
}  // namespace gpuprobe::testing

}  // namespace
}  // namespace gpuprobe::testing
