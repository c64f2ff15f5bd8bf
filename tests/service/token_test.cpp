#include <gmock/gmock.h>

#include <filesystem>
#include <gpuprobe/types/explain.hpp>

#include "client/remote/grpc_api.hpp"
#include "io/file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

Bytes peak_memory(const Process& process) {
  const std::string status = run({"cat", cat("/proc/", process.pid(), "/status")}).out;
  return kKiB * std::stol(status.substr(status.find("VmHWM:") + 6));
}

TEST(Token, AWrongOneIsRefusedBeforeTheBodyIsReadAndIsLogged) {
  const Home home;
  const std::string right = home.write("right", "0123456789-the-token");
  const auto daemon = home.start_daemon({"--listen", "127.0.0.1:0", "--read-token-file", right});
  const std::string log = daemon->err();
  const std::size_t start = log.find("127.0.0.1:", log.find("gRPC is on"));
  const std::string address = log.substr(start, log.find('\n', start) - start);
  const auto explain = [&](const std::string& token_file, Bytes size) {
    GrpcApi api(
        {.address = address, .token_file = token_file, .deadline = std::chrono::minutes(1)});
    return error_of(api.call(ExplainRequest{std::string(size, 'x')}));
  };
  ASSERT_EQ(explain(right, 10), "no error");

  const Bytes before = peak_memory(*daemon);
  const std::string wrong = home.write("wrong", "0123456789-not-the-token");
  for (const Bytes size : {200 * kMiB, Bytes{10}})
    EXPECT_THAT(explain(wrong, size), ::testing::HasSubstr("refused the one in"));
  EXPECT_LT(peak_memory(*daemon), before + 32 * kMiB);
  EXPECT_THAT(daemon->err(), ::testing::HasSubstr("over gRPC without a valid token (1 so far)"));
  EXPECT_THAT(daemon->err(), ::testing::Not(::testing::ContainsRegex("2 so far|0123456789")));
}

TEST(Token, AWrongOneOverHttpIsRefusedBeforeTheBodyIsReadAndIsLogged) {
  const Home home;
  const auto daemon = home.start_daemon();
  const std::string log = daemon->err();
  const std::size_t start = log.find("http://");
  const std::string url = log.substr(start, log.find('\n', start) - start) + "api/Explain";
  const std::string body = home.write("body", "");
  std::filesystem::resize_file(body, 60 * kMiB);
  const Bytes before = peak_memory(*daemon);
  for (const char* header : {"Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked"}) {
    const Outcome sent = run({"curl", "-sS", "--noproxy", "*", "-X", "POST", "-T", body, "-H",
                              header, "-H", "Authorization: Bearer 0123456789-not-the-token", url});
    EXPECT_THAT(sent.out, ::testing::HasSubstr("the token is wrong")) << sent.err;
  }
  EXPECT_LT(peak_memory(*daemon), before + 16 * kMiB);
  EXPECT_THAT(daemon->err(), ::testing::HasSubstr("over HTTP without a valid token (1 so far)"));
  EXPECT_THAT(daemon->err(), ::testing::Not(::testing::ContainsRegex("2 so far|0123456789")));
}

}  // namespace
}  // namespace gpuprobe::testing
