#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <gpuprobe/types/records.hpp>

#include "io/dashboard_link.hpp"
#include "io/file.hpp"
#include "server/http/serve.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kPutKernel = R"({"records": [{"kernel": {"name": "secret_kernel"}}]})";
constexpr const char* kReadToken = "read-token-0123456789";

auto has_status(int code) { return StartsWith(cat("HTTP/1.1 ", code)); }

std::string port_of(const DashboardLink& link) {
  return std::string(split(split(link.address, ':').back(), '/').front());
}

// The response's headers and body.
std::string curl(const std::string& url, Arguments options) {
  options.insert(options.begin(), {"curl", "-siS", "--noproxy", "*", "--max-time", "30", url});
  const Outcome outcome = run(options);
  return outcome.out + outcome.err;
}

std::string bearer(const std::string& token) { return "Authorization: Bearer " + token; }

class Http : public ::testing::Test {
 protected:
  void start(const Arguments& arguments = {}) {
    daemon_ = home_.start_daemon(arguments);
    link_ = home_.gpuprobe({"dashboard", "--json"}).json<DashboardLink>();
  }

  std::string anyone(const std::string& path, const Arguments& options = {}) {
    return curl(link_.address + path, options);
  }
  std::string owner(const std::string& path, Arguments options = {}) {
    options.insert(options.end(), {"-H", bearer(link_.token)});
    return anyone(path, options);
  }

  Descriptor send_raw(const std::string& bytes) {
    Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{
        AF_INET, htons(static_cast<uint16_t>(std::stoi(port_of(link_)))), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    must(write_all(socket.get(), bytes));
    return socket;
  }
  Descriptor start_long_poll() {
    const std::string body = R"({"wait_ms": 60000, "kinds": ["kernel"]})";
    return send_raw(cat("POST /api/Watch HTTP/1.0\r\nHost: localhost\r\n", bearer(link_.token),
                        "\r\nContent-Length: ", body.size(), "\r\n\r\n", body));
  }
  static std::string read_to_end(const Descriptor& socket) {
    std::string text(64 * kKiB, '\0');
    text.resize(std::max<ssize_t>(recv(socket.get(), text.data(), text.size(), MSG_WAITALL), 0));
    return text;
  }

  Arguments tls_arguments() {
    run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=hub", "-addext", "subjectAltName=DNS:hub.test,DNS:localhost",
         "-keyout", home_.path("key.pem"), "-out", home_.path("cert.pem")});
    return {"--tls-cert",          home_.path("cert.pem"), "--tls-key",
            home_.path("key.pem"), "--read-token-file",    home_.write("read", kReadToken)};
  }

  Home home_;
  std::unique_ptr<Process> daemon_;
  DashboardLink link_;
};

TEST_F(Http, ThePageIsServedUnderAPolicyThatAllowsNoOtherHost) {
  start();
  EXPECT_THAT(anyone(""), AllOf(has_status(200), HasSubstr("default-src 'self'"),
                                HasSubstr("<title>gpuprobe")));
  EXPECT_THAT(anyone("main.js?v=1", {"--head"}), AllOf(has_status(200), EndsWith("\r\n\r\n")));
  EXPECT_THAT(anyone("healthz"), AllOf(has_status(200), EndsWith("ok\n")));
  EXPECT_THAT(anyone("../gpuprobe.db", {"--path-as-is"}), has_status(404));
}

TEST_F(Http, ErrorsHaveAStatusAndAMessage) {
  start();
  EXPECT_THAT(owner("api/Checks", {"-d", "{}"}), AllOf(has_status(404), HasSubstr("mean 'Check'")));
  EXPECT_THAT(owner("api/Check", {"-d", "{"}), AllOf(has_status(400), HasSubstr("not valid JSON")));
  EXPECT_THAT(owner("api/Status"), AllOf(has_status(405), HasSubstr("Allow: POST")));
  EXPECT_THAT(read_to_end(send_raw("\x16\x03\x01 hello\r\n\r\n")), has_status(400));
}

TEST_F(Http, WithoutTheTokenOnlyDevicesAreShown) {
  home_.plug_in_h100();
  start();
  ASSERT_THAT(owner("api/Put", {"-d", kPutKernel}), has_status(200));
  EXPECT_THAT(owner("api/List", {"-d", "{}"}), HasSubstr("secret_kernel"));
  EXPECT_THAT(anyone("api/Devices", {"-d", "{}"}), HasSubstr("H100"));
  for (const std::string method : {"List", "Watch", "Check", "Put", "Delete"}) {
    EXPECT_THAT(anyone("api/" + method, {"-d", "{}"}), has_status(401)) << method;
  }
  for (const std::string& token : {link_.token.substr(1), "uid:7." + link_.token}) {
    EXPECT_THAT(anyone("api/Status", {"-d", "{}", "-H", bearer(token)}), has_status(401));
  }
  EXPECT_THAT(daemon_->err(), HasSubstr("refused a call over HTTP"));
}

TEST_F(Http, TheTokenIsInAPrivateFileAndNeverInTheLog) {
  start();
  struct stat status {};
  ASSERT_EQ(stat(home_.path("dashboard.json").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
  EXPECT_EQ(link_.url, link_.address + "#token=" + link_.token);
  EXPECT_THAT(daemon_->err(), AllOf(HasSubstr(link_.address), Not(HasSubstr(link_.token))));
}

TEST_F(Http, AForeignHostOrOriginIsRefusedEvenWithTheToken) {
  start();
  for (const std::string host : {"other.test", "127.0.0.1.other.test", "192.0.2.1:80", ""}) {
    EXPECT_THAT(owner("healthz", {"-H", "Host: " + host}), has_status(403)) << host;
  }
  for (const std::string host : {"localhost:9", "LOCALHOST", "[::1]:9", "[::1]"}) {
    EXPECT_THAT(owner("healthz", {"-H", "Host: " + host}), has_status(200)) << host;
  }
  for (const std::string origin : {"http://other.test", "http://127.0.0.1:9", "null"}) {
    EXPECT_THAT(owner("api/Put", {"-d", kPutKernel, "-H", "Origin: " + origin}), has_status(403));
  }
  EXPECT_THAT(owner("api/List", {"-d", "{}"}), Not(HasSubstr("secret_kernel")));
}

TEST_F(Http, HeadersAndBodiesOverTheLimitAreRefused) {
  start();
  EXPECT_THAT(anyone("", {"-H", "Padding: " + std::string(15 * kKiB, 'x')}), has_status(200));
  EXPECT_THAT(anyone("", {"-H", "Padding: " + std::string(17 * kKiB, 'x')}), has_status(431));
  const std::string large = '@' + home_.write("large", "{}" + std::string(kMiB, ' '));
  EXPECT_THAT(anyone("api/Status", {"-d", large}), AllOf(has_status(413), HasSubstr("1 MiB")));
  EXPECT_THAT(anyone("api/Status", {"-d", large, "-H", "Transfer-Encoding: chunked"}),
              HasSubstr("HTTP/1.1 413"));
  EXPECT_THAT(owner("api/Status", {"-d", large}), HasSubstr("HTTP/1.1 200"));
  EXPECT_THAT(owner("api/Put", {"-d", "{}", "-H", cat("Content-Length: ", 64 * kMiB + 1)}),
              AllOf(has_status(413), HasSubstr("64 MiB")));
}

TEST_F(Http, RequestsSentTogetherAreAnsweredInOrder) {
  start();
  const std::string answers = read_to_end(
      send_raw("POST /api/Status HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}"
               "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"));
  EXPECT_THAT(answers, AllOf(HasSubstr("anonymous"), EndsWith("ok\n")));
}

TEST_F(Http, SlowClientsAndLongPollsHoldUpNobody) {
  start();
  std::vector<Descriptor> polls(20);
  for (Descriptor& poll : polls) poll = start_long_poll();
  ASSERT_THAT(anyone("healthz"), has_status(200));
  std::vector<Descriptor> slow(http::kMostConnections + 50);
  for (Descriptor& client : slow) client = send_raw("GET / HTTP/1.1\r\nHo");
  EXPECT_THAT(owner("api/Put", {"-d", kPutKernel}), has_status(200));
  for (const Descriptor& poll : polls) EXPECT_THAT(read_to_end(poll), HasSubstr("secret_kernel"));
  char byte = 0;
  EXPECT_EQ(recv(slow.front().get(), &byte, 1, MSG_DONTWAIT), 0) << "the slowest made room";
}

TEST_F(Http, LongPollsCannotTakeEveryPlace) {
  start();
  std::vector<Descriptor> polls(http::kMostConnections + 1);
  for (Descriptor& poll : polls) poll = start_long_poll();
  EXPECT_THAT(owner("api/Status", {"-d", "{}"}), has_status(200));
  EXPECT_THAT(owner("api/Watch", {"-d", "{}"}), AllOf(has_status(503), HasSubstr("waiting")));
}

TEST_F(Http, TheDaemonStopsCleanlyDuringALongPollAndTakesItsLinkAlong) {
  start();
  const Descriptor poll = start_long_poll();
  ASSERT_THAT(anyone("healthz"), has_status(200));
  daemon_->signal(SIGTERM);
  EXPECT_TRUE(eventually([&] { return !daemon_->running(); }));
  EXPECT_EQ(daemon_->wait().status, 0);
  EXPECT_NE(access(home_.path("dashboard.json").c_str(), F_OK), 0);
}

TEST_F(Http, MetricsUseDcgmsLabelsAndNameNoKernel) {
  home_.plug_in_h100(2);
  home_.environment["GPUPROBE_NODE"] = "rack \"7\"";
  start();
  ASSERT_THAT(owner("api/Put", {"-d", R"({"records": [{"launch": {"program": "secret", "gpu": "T4",
      "launch": {"kernel": "secret"}, "count": 3, "verdict": "fails"}}]})"}),
              has_status(200));
  EXPECT_THAT(anyone("metrics"),
              AllOf(HasSubstr("gpuprobe_gpus 2\n"),
                    HasSubstr(R"(gpuprobe_gpu_multiprocessors{gpu="1",UUID="GPU-)"),
                    HasSubstr(R"(modelName="NVIDIA H100 80GB HBM3",Hostname="rack \"7\"",)"
                              R"(DCGM_FI_DRIVER_VERSION="580.178.04"} 132)"),
                    Not(HasSubstr("gpuprobe_launches"))));
  EXPECT_THAT(owner("metrics"),
              AllOf(HasSubstr(R"(gpuprobe_launches{modelName="T4",outcome="fails"} 3)"),
                    Not(HasSubstr("secret"))));
}

TEST_F(Http, BeyondLoopbackAllButThePageAndHealthNeedsAToken) {
  Arguments arguments = tls_arguments();
  arguments.insert(arguments.end(), {"--http", "0.0.0.0:0"});
  start(arguments);
  const auto ask = [&](const std::string& path, Arguments options = {}) {
    options.insert(options.end(), {"--cacert", home_.path("cert.pem")});
    return anyone(path, options);
  };
  ASSERT_THAT(link_.address, StartsWith("https://localhost:"));
  EXPECT_THAT(ask("", {"-H", "Host: hub.test"}), has_status(200));
  EXPECT_THAT(ask("", {"-H", "Host: other.test"}), has_status(403));
  EXPECT_THAT(ask("healthz", {"-H", "Host: 192.0.2.1:8750"}), has_status(200));
  EXPECT_THAT(ask("metrics"), has_status(401));
  EXPECT_THAT(ask("api/Devices", {"-d", "{}"}), has_status(401));
  EXPECT_THAT(ask("metrics", {"-H", bearer(kReadToken)}), has_status(200));
  EXPECT_THAT(ask("api/Put", {"-d", kPutKernel, "-H", bearer(kReadToken)}),
              AllOf(has_status(403), HasSubstr("read-only")));
}

TEST_F(Http, APortThatIsTakenStopsTheDaemonWithOneLine) {
  start();
  const Home other;
  const Outcome second = run({build_path("bin/gpuprobed"), "--http", "127.0.0.1:" + port_of(link_)},
                             other.environment);
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("cannot listen on 127.0.0.1:"));
}

TEST_F(Http, TheCommandStartsOneDaemonAndIgnoresTheLinkOfAKilledOne) {
  start();
  daemon_->signal(SIGKILL);
  daemon_->wait();
  const Outcome first = home_.gpuprobe({"dashboard", "--json"});
  const DashboardLink killed = std::exchange(link_, first.json<DashboardLink>());
  EXPECT_NE(link_.token, killed.token);
  EXPECT_THAT(first.err, HasSubstr(cat("kill ", link_.pid)));
  EXPECT_EQ(home_.gpuprobe({"dashboard"}).out, link_.url + '\n');
  EXPECT_THAT(owner("api/Status", {"-d", "{}"}), HasSubstr("administrator"));
  kill(static_cast<pid_t>(link_.pid), SIGKILL);
}

TEST_F(Http, EachUserOfASharedDaemonGetsALinkToTheirOwnRecords) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
  chmod(home_.path().c_str(), 0755);
  start({"--shared"});
  // The build folder may be closed to them.
  run({"cp", build_path("bin/gpuprobe"), home_.path()});
  const auto token_of = [&](const std::string& user) {
    const Arguments command{"setpriv",   "--reuid", user, home_.path("gpuprobe"),
                            "dashboard", "--json"};
    return bearer(
        run(command, {{"GPUPROBE_ADDRESS", home_.address()}}).json<DashboardLink>().token);
  };
  ASSERT_THAT(anyone("api/Put", {"-d", kPutKernel, "-H", token_of("61001")}), has_status(200));
  EXPECT_THAT(anyone("api/List", {"-d", "{}", "-H", token_of("61001")}),
              AllOf(HasSubstr("secret_kernel"), HasSubstr("uid:61001")));
  EXPECT_THAT(anyone("api/List", {"-d", "{}", "-H", token_of("61002")}),
              AllOf(has_status(200), Not(HasSubstr("secret_kernel"))));
}

TEST_F(Http, TheCommandSaysWhyADaemonHasNoDashboard) {
  daemon_ = home_.start_daemon({"--http", "off"});
  const Outcome outcome = home_.gpuprobe({"dashboard"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("--http off"));
}

}  // namespace
}  // namespace gpuprobe::testing
