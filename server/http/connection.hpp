#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/beast/core/tcp_stream.hpp>

#include "server/http/site.hpp"

namespace gpuprobe::http {

namespace asio = boost::asio;

// One client's connection. It is used only on the I/O thread.
struct Connection {
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNotWaiting = Clock::time_point::max();

  explicit Connection(asio::io_context& context) : tcp(context) {}

  // It is the client's turn, and reads and writes fail once this time has passed.
  void wait_at_most(std::chrono::seconds patience) {
    waiting_since = Clock::now();
    tcp.expires_after(patience);
  }

  beast::tcp_stream tcp;
  Clock::time_point waiting_since = kNotWaiting;
};

// Reads requests and writes the site's answers. It ends by throwing the error that closed the
// connection. `tls` is null for plain HTTP.
asio::awaitable<void> serve_connection(std::shared_ptr<Connection> connection,
                                       asio::ssl::context* tls, Site& site);

}  // namespace gpuprobe::http
