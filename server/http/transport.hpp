#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "server/network.hpp"

// Sockets, TLS and timers. Only transport.cpp sees Asio, which is slow to compile.
namespace gpuprobe::http {

constexpr std::size_t kMostConnections = 512;

// One connection, plain or TLS. Only post() may be called off the I/O thread.
class Stream {
 public:
  // Gets the number of bytes moved. It is dropped uncalled when the connection has ended.
  using Done = std::function<void(std::size_t)>;

  virtual ~Stream() = default;

  virtual void read_some(std::span<char> into, Done done) = 0;
  virtual void write(std::string_view head, std::string_view body, Done done) = 0;
  // Tells the peer that nothing more will be written.
  virtual void end_writing() = 0;
  virtual void post(std::function<void()> task) = 0;

  // The peer's turn. The connection is closed after this long, or sooner if its place is needed.
  virtual void wait_at_most(std::chrono::seconds patience) = 0;
  // Our turn, however long it takes.
  virtual void stop_waiting() = 0;
};

// Accepts connections on one I/O thread. When all places are taken, a new connection gets the place
// of the one that has kept us waiting longest, so slow clients cannot lock others out.
class Listener {
 public:
  using Accept = std::function<void(std::shared_ptr<Stream>)>;

  static Result<std::unique_ptr<Listener>> bind(const std::string& address, const Network& network);
  virtual ~Listener() = default;

  virtual unsigned port() const = 0;
  virtual void start(Accept accept) = 0;
  // Ends the thread. Streams may still be posted to, until this is destroyed.
  virtual void stop() = 0;
};

}  // namespace gpuprobe::http
