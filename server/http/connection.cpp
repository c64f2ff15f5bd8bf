#include "server/http/connection.hpp"

#include <boost/asio/append.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"

namespace gpuprobe::http {
namespace {

using asio::use_awaitable;
using Parser = beast::http::request_parser<beast::http::string_body>;

constexpr Bytes kLargestHeader = 16 * kKiB;
constexpr std::chrono::seconds kTimeForHandshake{10};
constexpr std::chrono::seconds kTimeForHeader{20};
constexpr std::chrono::seconds kTimeForBody{60};
constexpr std::chrono::seconds kTimeToLeave{2};

using Buffer = beast::flat_static_buffer<2 * kLargestHeader>;

// The site may reply on any thread. The connection then continues on the I/O thread.
asio::awaitable<Response> answer_of(Site& site, Request& request, const Caller& caller) {
  return asio::async_initiate<decltype(use_awaitable), void(Response)>(
      [&]<class Resume>(Resume resume) {
        site.answer(request, caller,
                    [once = std::make_shared<Resume>(std::move(resume))](Response response) {
                      asio::post(asio::append(std::move(*once), std::move(response)));
                    });
      },
      use_awaitable);
}

// Reads one request. Its body is read only if the site admits its headers.
template <class Stream>
asio::awaitable<Response> read_and_answer(Stream& stream, Buffer& buffer, Parser& parser,
                                          Connection& connection, Site& site) {
  using beast::http::error;
  Site::Admission admission;
  try {
    parser.header_limit(kLargestHeader);
    parser.body_limit(kUnbounded);
    connection.wait_at_most(kTimeForHeader);
    co_await beast::http::async_read_header(stream, buffer, parser, use_awaitable);
    admission = site.admit(parser.get());
    if (admission.refusal) co_return *std::move(admission.refusal);

    const auto largest = static_cast<std::uint64_t>(admission.largest_body);
    if (parser.content_length().value_or(0) > largest) throw beast::system_error(error::body_limit);
    parser.body_limit(largest);
    connection.wait_at_most(kTimeForBody);
    if (beast::iequals(parser.get()[Header::expect], "100-continue")) {
      Response go_on(Status::continue_, parser.get().version());
      co_await beast::http::async_write(stream, go_on, use_awaitable);
    }
    co_await beast::http::async_read(stream, buffer, parser, use_awaitable);
  } catch (const beast::system_error& failure) {
    const beast::error_code code = failure.code();
    const bool is_syntax = code.category() == make_error_code(error::bad_method).category();
    if (!is_syntax || code == error::end_of_stream) throw;
    if (code == error::header_limit || code == error::buffer_overflow) {
      co_return refusal(Status::request_header_fields_too_large,
                        cat("headers are over ", size_text(kLargestHeader)));
    }
    if (code == error::body_limit) {
      co_return refusal(Status::payload_too_large,
                        cat("the body is over ", size_text(admission.largest_body)));
    }
    co_return refusal(Status::bad_request, cat("not valid HTTP: ", code.message()));
  }
  connection.waiting_since = Connection::kNotWaiting;
  co_return co_await answer_of(site, parser.get(), admission.caller);
}

template <class Stream>
asio::awaitable<void> serve_requests(Stream& stream, Connection& connection, Site& site) {
  Buffer buffer;
  for (bool keep_alive = true; keep_alive;) {
    Parser parser;
    Response response = co_await read_and_answer(stream, buffer, parser, connection, site);
    keep_alive = parser.is_done() && parser.keep_alive();
    response.set(Header::connection, keep_alive ? "keep-alive" : "close");
    if (parser.get().method() == beast::http::verb::head) response.body().clear();
    connection.wait_at_most(kTimeForBody);
    co_await beast::http::async_write(stream, response, use_awaitable);
  }
  // Closing with input unread resets the connection, which can take the response with it.
  connection.tcp.socket().shutdown(asio::ip::tcp::socket::shutdown_send);
  connection.wait_at_most(kTimeToLeave);
  buffer.clear();
  for (;;) co_await connection.tcp.async_read_some(buffer.prepare(kLargestHeader), use_awaitable);
}

}  // namespace

asio::awaitable<void> serve_connection(std::shared_ptr<Connection> connection,
                                       asio::ssl::context* tls, Site& site) {
  connection->tcp.socket().set_option(asio::ip::tcp::no_delay(true));
  if (tls == nullptr) co_return co_await serve_requests(connection->tcp, *connection, site);
  asio::ssl::stream<beast::tcp_stream&> stream(connection->tcp, *tls);
  connection->wait_at_most(kTimeForHandshake);
  co_await stream.async_handshake(asio::ssl::stream_base::server, use_awaitable);
  co_await serve_requests(stream, *connection, site);
}

}  // namespace gpuprobe::http
