#include "client/remote/http2_connection.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstring>

#include "core/base/try.hpp"
#include "proto/status.hpp"
#include "proto/wire.hpp"

namespace gpuprobe {
namespace {

// A gRPC message follows a byte that says whether it is compressed, and four of length.
constexpr std::size_t kPrefix = 5;

nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16);
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace

Http2Connection::Http2Connection(std::string_view socket_path)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (socket_path.size() >= sizeof address.sun_path) {
    connected_ = invalid("the socket's path is too long");
  } else if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address),
                       sizeof address) != 0) {
    connected_ = unavailable(std::strerror(errno));
  } else {
    start_session();
  }
}

void Http2Connection::start_session() {
  nghttp2_session_callbacks* on = nullptr;
  if (nghttp2_session_callbacks_new(&on) != 0) throw std::bad_alloc();
  nghttp2_session_callbacks_set_on_header_callback(
      on,
      [](nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name, std::size_t name_size,
         const std::uint8_t* value, std::size_t size, std::uint8_t, void* user) {
        auto& self = *static_cast<Http2Connection*>(user);
        // nghttp2 ends each value with a NUL.
        if (as_text(name, name_size) == "grpc-status")
          self.status_ = std::atoi(as_text(value, size).data());
        if (as_text(name, name_size) == "grpc-message")
          self.message_ = percent_decoded(as_text(value, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      on, [](nghttp2_session*, std::uint8_t, std::int32_t, const std::uint8_t* data,
             std::size_t size, void* user) {
        std::string& response = static_cast<Http2Connection*>(user)->response_;
        if (response.size() <= kPrefix + kLargestMessage) response += as_text(data, size);
        return 0;
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      on, [](nghttp2_session*, std::int32_t, std::uint32_t, void* user) {
        static_cast<Http2Connection*>(user)->ended_ = true;
        return 0;
      });
  const int failed = nghttp2_session_client_new(&session_, on, this);
  nghttp2_session_callbacks_del(on);
  if (failed != 0) throw std::bad_alloc();
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 2 * kLargestMessage},
       {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, kMiB}}};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, 2 * kLargestMessage);
}

Reply Http2Connection::call(const std::string& path, std::string_view request,
                            RemoteApi::Clock::time_point deadline) {
  if (!connected_) return {Reply::kUnreachable, connected_.error().message};
  const std::uint32_t length = htonl(request.size());
  request_ =
      cat('\0', std::string_view(reinterpret_cast<const char*>(&length), sizeof length), request);
  request_taken_ = 0;
  status_.reset();
  message_.clear();
  ended_ = false;
  const std::array headers{header(":method", "POST"),
                           header(":scheme", "http"),
                           header(":path", path),
                           header(":authority", "localhost"),
                           header("content-type", "application/grpc"),
                           header("te", "trailers")};
  const nghttp2_data_provider body{
      {},
      [](nghttp2_session*, std::int32_t, std::uint8_t* out, std::size_t room, std::uint32_t* flags,
         nghttp2_data_source*, void* user) -> ssize_t {
        auto& self = *static_cast<Http2Connection*>(user);
        const std::size_t size =
            self.request_.copy(reinterpret_cast<char*>(out), room, self.request_taken_);
        if ((self.request_taken_ += size) == self.request_.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
        return static_cast<ssize_t>(size);
      }};
  const int stream =
      nghttp2_submit_request(session_, nullptr, headers.data(), headers.size(), &body, nullptr);
  if (stream < 0) return {Reply::kUnreachable, nghttp2_strerror(stream)};
  while (!ended_) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - RemoteApi::Clock::now());
    if (left.count() <= 0) return {Reply::kTimedOut};
    if (const Result<> moved = transfer(static_cast<int>(left.count())); !moved) {
      return {Reply::kUnreachable, moved.error().message};
    }
  }
  return finish();
}

// Sends what it can, then waits for something to read, or for room to send more.
Result<> Http2Connection::transfer(int timeout_ms) {
  std::array<std::uint8_t, 64 * kKiB> buffer;
  while (unsent_frames_.size() < buffer.size()) {
    const std::uint8_t* frame = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_, &frame);
    if (size < 0) return unavailable(nghttp2_strerror(static_cast<int>(size)));
    if (size == 0) break;
    unsent_frames_ += as_text(frame, size);
  }
  if (ended_) return {};
  if (!unsent_frames_.empty()) {
    const ssize_t sent =
        send(socket_.get(), unsent_frames_.data(), unsent_frames_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return unavailable(std::strerror(errno));
    unsent_frames_.erase(0, std::max<ssize_t>(sent, 0));
  }
  const bool more_to_send = !unsent_frames_.empty() || nghttp2_session_want_write(session_) != 0;
  pollfd watched{socket_.get(), static_cast<short>(POLLIN | (more_to_send ? POLLOUT : 0))};
  if (poll(&watched, 1, timeout_ms) <= 0 || watched.revents == POLLOUT) return {};
  const ssize_t got = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (got < 0)
    return errno == EAGAIN || errno == EINTR ? Result<>{} : unavailable(std::strerror(errno));
  if (got == 0) return unavailable("it closed the connection");
  const ssize_t used = nghttp2_session_mem_recv(session_, buffer.data(), got);
  return used < 0 ? unavailable(nghttp2_strerror(static_cast<int>(used))) : Result<>{};
}

Reply Http2Connection::finish() {
  request_ = std::string();
  std::string response = std::exchange(response_, {});
  if (!status_) return {Reply::kUnreachable, "it ended the call without an answer"};
  if (*status_ != grpc::OK) return {*status_, message_};
  if (response.size() > kPrefix + kLargestMessage) {
    return {grpc::RESOURCE_EXHAUSTED,
            cat("the answer is over ", size_text(kLargestMessage), ": ask for less at once")};
  }
  if (response.size() < kPrefix || response[0] != '\0')
    return {grpc::INTERNAL, "the daemon's answer is malformed"};
  return {grpc::OK, std::move(response.erase(0, kPrefix))};
}

}  // namespace gpuprobe
