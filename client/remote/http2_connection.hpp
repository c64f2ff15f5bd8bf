#pragma once

#include <nghttp2/nghttp2.h>
#include <unistd.h>

#include "client/remote/remote_api.hpp"
#include "io/file.hpp"

namespace gpuprobe {

// Makes one gRPC call at a time on a Unix socket. After a call that reached no daemon, or timed
// out, it is of no further use. Not thread-safe.
class Http2Connection {
 public:
  explicit Http2Connection(std::string_view socket_path) : socket_path_(socket_path) {}
  Http2Connection(const Http2Connection&) = delete;
  ~Http2Connection() { nghttp2_session_del(session_); }

  // False after a fork: a child must leave its parent's connection alone.
  bool is_this_process() const { return process_ == getpid(); }
  // Whether the daemon has sent its HTTP/2 settings. No request is sent before that.
  bool was_greeted() const { return greeted_; }

  Reply call(const std::string& path, std::string_view request,
             RemoteApi::Clock::time_point deadline);

 private:
  using Deadline = RemoteApi::Clock::time_point;

  // These give a reply only when they fail.
  std::optional<Reply> open(Deadline deadline);
  std::optional<Reply> transfer_until(const bool& done, Deadline deadline);
  void start_session();
  Result<> transfer(int timeout_ms);
  Reply finish();

  const pid_t process_ = getpid();
  const std::string socket_path_;
  Descriptor socket_;
  bool greeted_ = false;
  nghttp2_session* session_ = nullptr;
  std::string unsent_frames_;

  // The state of the call in flight.
  std::string request_;
  std::size_t request_taken_ = 0;
  std::string response_;
  std::optional<int> status_;
  std::string message_;
  bool ended_ = false;
};

}  // namespace gpuprobe
