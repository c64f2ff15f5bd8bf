// What our client and gRPC's server assume of each other, and of other peers.
#include <gmock/gmock.h>
#include <gpuprobe/v1/service.grpc.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <future>
#include <thread>

#include "client/connect.hpp"
#include "io/file.hpp"
#include "proto/wire.hpp"
#include "service/handler.hpp"
#include "tests/service/stored_kernels.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

// `attach` is connect or bind.
Descriptor unix_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(attach(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  return made;
}

std::string big_endian(std::size_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8 * bytes);
  return text;
}

enum FrameType { kData = 0, kHeaders = 1, kReset = 3, kSettings = 4, kGoAway = 7 };
constexpr char kEndStream = 1;
constexpr char kEndHeaders = 4;

std::string frame(FrameType type, int flags, int stream, const std::string& payload) {
  return cat(big_endian(payload.size(), 3), big_endian(type, 1), big_endian(flags, 1),
             big_endian(stream, 4), payload);
}

// On the first stream, as HPACK's literals.
std::string headers_frame(int flags, const std::vector<std::string>& names_and_values) {
  std::string block;
  for (std::size_t i = 0; i < names_and_values.size(); ++i)
    block += cat(big_endian(0, i % 2 == 0 ? 1 : 0), big_endian(names_and_values[i].size(), 1),
                 names_and_values[i]);
  return frame(kHeaders, flags | kEndHeaders, 1, block);
}

// Greets each connection, and answers its first request with the next of `answers`.
void play_server(const Descriptor& listener, const std::vector<std::string>& answers) {
  for (const std::string& answer : answers) {
    const Descriptor client(accept(listener.get(), nullptr, nullptr));
    must(write_all(client.get(), frame(kSettings, 0, 0, "")));
    const std::string request_end = frame(kData, kEndStream, 1, std::string(5, '\0'));
    std::string received;
    for (char byte = 0; read(client.get(), &byte, 1) == 1;) {
      if ((received += byte).ends_with(request_end)) must(write_all(client.get(), answer));
    }
  }
}

std::string error_from_server(const std::vector<std::string>& answers) {
  const Scratch folder;
  const Descriptor listener = unix_socket(folder.path("socket"), ::bind);
  listen(listener.get(), 1);
  const std::jthread server([&] { play_server(listener, answers); });
  return error_of(connect({.address = folder.path("socket")})->call(StatusRequest{}));
}

std::string trailers_only(const char* status, const char* message = "") {
  return headers_frame(kEndStream,
                       {":status", "200", "grpc-status", status, "grpc-message", message});
}

TEST(Transport, ACallThatIsTurnedAwayIsRepeatedOnceOnANewConnection) {
  const std::string go_away = frame(kGoAway, 0, 0, std::string(8, '\0'));
  const std::string refused = frame(kReset, 0, 1, big_endian(7, 4));
  EXPECT_EQ(error_from_server({go_away, trailers_only("5", "second")}), "second");
  EXPECT_EQ(error_from_server({refused, trailers_only("5", "second")}), "second");
  EXPECT_THAT(error_from_server({refused, go_away}), HasSubstr("cannot reach"));
}

TEST(Transport, AnOddOrBrokenAnswerIsNeverTakenForASuccess) {
  EXPECT_EQ(error_from_server({trailers_only("3", "%C3%A9 100%zz %4")}), "é 100%zz %4");
  EXPECT_THAT(error_from_server({trailers_only("12")}), HasSubstr("has no method Status"));
  const auto answer = [](const std::string& data, const char* status) {
    return headers_frame(0, {":status", "200"}) + frame(kData, 0, 1, data) +
           headers_frame(kEndStream, {"grpc-status", status});
  };
  EXPECT_EQ(error_from_server({answer(big_endian(0, 5), "0")}), "no error");
  EXPECT_THAT(error_from_server({answer(big_endian(9, 5), "0")}), HasSubstr("malformed"));
  for (const std::string& broken :
       {answer(big_endian(0, 5), "ok"), headers_frame(kEndStream, {":status", "502"})})
    EXPECT_THAT(error_from_server({broken, broken}), HasSubstr("without an answer"));
}

TEST(Transport, AClientWaitsForAPlaceInAFullBacklog) {
  const Scratch folder;
  const Descriptor listener = unix_socket(folder.path("socket"), ::bind);
  listen(listener.get(), 0);
  const Descriptor earlier = unix_socket(folder.path("socket"), ::connect);
  auto call = std::async(
      [&] { return error_of(connect({.address = folder.path("socket")})->call(StatusRequest{})); });
  ASSERT_EQ(call.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  const Descriptor accepted(accept(listener.get(), nullptr, nullptr));
  play_server(listener, {trailers_only("5", "served")});
  EXPECT_EQ(call.get(), "served");
}

TEST(Transport, ASocketsPathThatIsTooLongIsNamedByBothSides) {
  Home home;
  const std::string path = home.path(std::string(108, 's'));
  EXPECT_THAT(run({build_path("bin/gpuprobed"), "--socket", path}, home.environment).err,
              HasSubstr("at most 107 bytes"));
  EXPECT_THAT(error_of(connect({.address = path})->call(StatusRequest{})),
              HasSubstr("at most 107 bytes"));
}

TEST(Transport, AStockClientMayKeepAWatchAliveWithPings) {
  const Home home;
  const auto daemon = home.start_daemon();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 200);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto channel =
      grpc::CreateCustomChannel(home.address(), grpc::InsecureChannelCredentials(), arguments);
  // Its pings come a second apart, and by default the fourth ends the connection.
  v1::WatchRequest request;
  request.set_wait_ms(4600);
  grpc::ClientContext context;
  v1::WatchResponse response;
  const grpc::Status status =
      v1::GpuProbeService::NewStub(channel)->Watch(&context, request, &response);
  EXPECT_TRUE(status.ok()) << status.error_message();
}

TEST(Load, WatchReadersThatStallHoldUpNeitherWritersNorTheDaemonsStop) {
  const Home home;
  const auto daemon = home.start_daemon();
  const WatchRequest request{.wait_ms = kLongestWait};
  const std::string question = encode_proto(kShape<WatchRequest>, &request);
  std::vector<Descriptor> stalled(40);
  for (Descriptor& reader : stalled) {
    reader = unix_socket(home.path("gpuprobe.sock"), ::connect);
    must(
        write_all(reader.get(),
                  cat("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", frame(kSettings, 0, 0, ""),
                      headers_frame(0, {":method", "POST", ":scheme", "http", ":path",
                                        cat('/', kGrpcService, "/Watch"), ":authority", "localhost",
                                        "content-type", "application/grpc", "te", "trailers"}),
                      frame(kData, kEndStream, 1, big_endian(question.size(), 5) + question))));
  }
  const auto api = connect({.address = home.address()});
  // More than their flow-control windows, which they never open.
  must(api->call(PutRequest{{numbered_kernel(1, kMiB)}}));
  for (const Descriptor& reader : stalled) {
    std::string unread(32 * kKiB, '\0');
    ASSERT_TRUE(eventually([&] {
      return recv(reader.get(), unread.data(), unread.size(), MSG_PEEK | MSG_DONTWAIT) ==
             std::ssize(unread);
    }));
  }
  must(api->call(PutRequest{{numbered_kernel(2)}}));
  EXPECT_EQ(must(api->call(request)).records.size(), 2);
  daemon->signal(SIGTERM);
  EXPECT_TRUE(eventually([&] { return !daemon->running(); }));
}

TEST(Load, IdleConnectionsMakeRoomForNewOnes) {
  constexpr std::size_t kConnections = 1100;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  if (files.rlim_max < 2 * kConnections || setrlimit(RLIMIT_NOFILE, &files) != 0)
    GTEST_SKIP() << "this machine allows too few open files";
  const Home home;
  const auto daemon = home.start_daemon();
  const auto api = connect({.address = home.address()});
  must(api->call(StatusRequest{}));
  std::vector<Descriptor> idle(kConnections);
  for (Descriptor& one : idle) one = unix_socket(home.path("gpuprobe.sock"), ::connect);
  must(connect({.address = home.address()})->call(PutRequest{{numbered_kernel(1)}}));
  EXPECT_EQ(must(api->call(ListRequest{})).total, 1) << "it lost its place, and connects again";
  std::array<pollfd, 2> ends{{{idle.front().get(), POLLRDHUP}, {idle.back().get(), POLLRDHUP}}};
  EXPECT_EQ(poll(ends.data(), ends.size(), 0), 1);
  EXPECT_NE(ends[0].revents, 0) << "the oldest goes";
}

}  // namespace
}  // namespace gpuprobe::testing
