#include "client/remote/http2_connection.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstring>
#include <thread>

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

// Absent unless all of the text is a number.
std::optional<unsigned> whole_number(std::string_view text, int base) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// The protocol asks that a broken escape be kept as it is.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' && i + 2 < text.size()
                          ? whole_number(text.substr(i + 1, 2), 16)
                          : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

std::string prefix_for(std::size_t size) {
  const std::uint32_t length = htonl(size);
  return cat('\0', std::string_view(reinterpret_cast<const char*>(&length), sizeof length));
}

}  // namespace

// Linux accepts connections for a daemon that is suspended, so only its SETTINGS show that it
// runs. A request sent before them could be served long after its caller gave up.
std::optional<Reply> Http2Connection::open(Deadline deadline) {
  constexpr std::chrono::seconds kLongestGreeting{5};
  deadline = std::min(deadline, RemoteApi::Clock::now() + kLongestGreeting);
  sockaddr_un address{.sun_family = AF_UNIX};
  if (socket_path_.size() >= sizeof address.sun_path) {
    return Reply{Reply::kUnreachable,
                 cat("a socket's path is at most ", sizeof address.sun_path - 1, " bytes")};
  }
  socket_path_.copy(address.sun_path, socket_path_.size());
  socket_ = Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  while (!socket_ || ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address),
                               sizeof address) != 0) {
    if (errno != EAGAIN) return Reply{Reply::kUnreachable, std::strerror(errno)};
    // The daemon's backlog is full, and poll() cannot wait for a place in it.
    if (RemoteApi::Clock::now() >= deadline) return Reply{Reply::kTimedOut};
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  start_session();
  return transfer_until(greeted_, deadline);
}

void Http2Connection::start_session() {
  nghttp2_session_callbacks* on = nullptr;
  if (nghttp2_session_callbacks_new(&on) != 0) throw std::bad_alloc();
  nghttp2_session_callbacks_set_on_header_callback(
      on,
      [](nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name, std::size_t name_size,
         const std::uint8_t* value, std::size_t size, std::uint8_t, void* user) {
        auto& self = *static_cast<Http2Connection*>(user);
        if (as_text(name, name_size) == "grpc-status")
          self.status_ = whole_number(as_text(value, size), 10);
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
  nghttp2_session_callbacks_set_on_frame_recv_callback(
      on, [](nghttp2_session*, const nghttp2_frame* frame, void* user) {
        if (frame->hd.type == NGHTTP2_SETTINGS)
          static_cast<Http2Connection*>(user)->greeted_ = true;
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
  if (auto failed = greeted_ ? std::nullopt : open(deadline)) return *std::move(failed);
  request_ = cat(prefix_for(request.size()), request);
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
      [](nghttp2_session*, std::int32_t, std::uint8_t* out, std::size_t capacity,
         std::uint32_t* flags, nghttp2_data_source*, void* user) -> ssize_t {
        auto& self = *static_cast<Http2Connection*>(user);
        const std::size_t size =
            self.request_.copy(reinterpret_cast<char*>(out), capacity, self.request_taken_);
        if ((self.request_taken_ += size) == self.request_.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
        return static_cast<ssize_t>(size);
      }};
  const int stream =
      nghttp2_submit_request(session_, nullptr, headers.data(), headers.size(), &body, nullptr);
  // Such as when the stream ids have run out; the call is then repeated on a new connection.
  if (stream < 0) return {Reply::kUnreachable, nghttp2_strerror(stream)};
  if (auto failed = transfer_until(ended_, deadline)) return *std::move(failed);
  return finish();
}

std::optional<Reply> Http2Connection::transfer_until(const bool& done, Deadline deadline) {
  while (!done) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - RemoteApi::Clock::now());
    if (left.count() <= 0) return Reply{Reply::kTimedOut};
    if (const Result<> moved = transfer(static_cast<int>(left.count())); !moved) {
      return Reply{Reply::kUnreachable, moved.error().message};
    }
  }
  return std::nullopt;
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
  if (nghttp2_session_want_read(session_) == 0) {
    return unavailable(greeted_ ? "it ended the connection" : "it does not speak gRPC");
  }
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
  if (response.size() < kPrefix || !response.starts_with(prefix_for(response.size() - kPrefix)))
    return {grpc::INTERNAL, "the daemon's answer is malformed"};
  return {grpc::OK, std::move(response.erase(0, kPrefix))};
}

}  // namespace gpuprobe
