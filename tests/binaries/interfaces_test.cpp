#include <filesystem>

#include "core/kernel/index.hpp"
#include "io/dashboard_link.hpp"
#include "io/launch_lines.hpp"
#include "io/scan.hpp"
#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

// The command line adds a result's file, which the service never sees.
std::vector<std::string> results_of_check(const Outcome& outcome) {
  std::vector<std::string> results;
  for (std::string_view line : split(outcome.out, '\n')) {
    if (!line.starts_with("{\"gpu\"")) continue;
    line = line.substr(0, std::min(line.rfind(",\"file\":"), line.rfind('}')));
    results.push_back(cat(line, '}'));
  }
  return results;
}

std::vector<std::string> results_of_call(const Outcome& outcome) {
  std::vector<std::string> results;
  for (const CheckResult& result : outcome.json<CheckResponse>().results)
    results.push_back(to_json(result));
  return results;
}

class Interfaces : public ::testing::Test {
 protected:
  // Asks the command line with `arguments`, and gRPC and HTTP with `request`.
  void expect_same(Arguments arguments, CheckRequest request) {
    SCOPED_TRACE(join(arguments, " "));
    for (const char* gpu : {"sm_75", "rtx 3060 laptop", "sm_90", "sm_120"}) {
      arguments.insert(arguments.end(), {"--gpu", gpu});
      request.gpus.push_back({.name = gpu});
    }
    arguments.push_back("--json");
    const std::vector<std::string> expected = results_of_check(home_.gpuprobe(arguments));
    ASSERT_EQ(expected.size(), request.launches.size() * request.gpus.size());
    const std::string body = to_json(request);
    EXPECT_EQ(results_of_call(home_.gpuprobe({"call", "Check", "-"}, body)), expected);
    EXPECT_EQ(
        results_of_call(run({"curl", "-sS", "--noproxy", "*", link_.address + "api/Check", "-H",
                             "Authorization: Bearer " + link_.token, "--data-binary", "@-"},
                            {}, body)),
        expected);
  }

  void SetUp() override {
    daemon_ = home_.start_daemon();
    home_.environment["GPUPROBE_ADDRESS"] = home_.address();
    link_ = home_.gpuprobe({"dashboard", "--json"}).json<DashboardLink>();
  }

  Home home_;
  std::unique_ptr<Process> daemon_;
  DashboardLink link_;
};

TEST_F(Interfaces, GiveTheSameAnswersAboutEveryFixture) {
  const Scratch triton;
  triton.write("k.cubin", sample_bytes("app.cubin"));
  triton.write("k.json", R"({"num_warps": 4, "shared": 240000})");
  std::vector<std::string> paths{triton.path(), sample_path("")};
  for (const auto& file : std::filesystem::directory_iterator(sample_path(""))) {
    if (file.path().extension() != ".d") paths.push_back(file.path());
  }
  for (const std::string& path : paths) {
    CheckRequest request{.kernels = must(read_kernels(path, {.pointers = false}))};
    const KernelIndex index(request.kernels);
    for (const auto& group : index.groups()) request.launches.push_back({group.front()->name});
    expect_same({"check", path}, request);
    for (Launch& launch : request.launches)
      launch = {launch.kernel, Dim3{2, 40000}, Dim3{32, 32}, 48 * kKiB};
    request.cuda_version = 13000;
    expect_same({"check", path, "--grid", "2,40000", "--block", "32,32", "--shared", "48K",
                 "--driver", "13.0"},
                request);
  }
}

TEST_F(Interfaces, GiveTheSameAnswersAboutARecording) {
  const Kernel loaded{.name = "gemm", .arch = "sm_90", .registers = 64, .static_shared = 0};
  Launch launch{"gemm", Dim3{}, Dim3{128}, 200 * kKiB, 200 * kKiB};
  CheckRequest request{.kernels = {loaded}, .runtime_version = 12040};
  std::string lines;
  for (const std::vector<Adaptation>& adapted :
       {std::vector<Adaptation>{}, std::vector{Adaptation::kAskedArchitecture}}) {
    launch.seen_on = SeenOn{"NVIDIA H100", ComputeCapability{9, 0}, adapted};
    request.launches.push_back(launch);
    lines += write_launch_line({.launch = launch, .resources = loaded, .runtime_version = 12040});
  }
  expect_same({"check", "--launches", home_.write("run.jsonl", lines)}, request);
}

}  // namespace
}  // namespace gpuprobe::testing
