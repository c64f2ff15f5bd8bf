#include "server/http/connection.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"

namespace gpuprobe::http {
namespace {

namespace beast = boost::beast::http;

constexpr Bytes kLargestHeader = 16 * kKiB;
constexpr std::chrono::seconds kTimeForHeader{20};
constexpr std::chrono::seconds kTimeForBody{60};
constexpr std::chrono::seconds kTimeToLeave{2};

// The page may load nothing from another host, and no other site may frame it or read from it.
constexpr std::string_view kFixedHeaders =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'self'; font-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

std::string head_of(const Response& response, bool keep_alive) {
  const auto code = static_cast<unsigned>(response.status);
  return cat("HTTP/1.1 ", code, ' ', std::string(obsolete_reason(beast::int_to_status(code))),
             "\r\nContent-Type: ", response.type, "\r\nContent-Length: ", response.body.size(),
             "\r\nConnection: ", keep_alive ? "keep-alive\r\n" : "close\r\n", kFixedHeaders,
             response.allow.empty() ? "" : cat("Allow: ", response.allow, "\r\n"),
             response.status == Status::kUnauthorized ? "WWW-Authenticate: Bearer\r\n" : "",
             "\r\n");
}

// Feeds Beast's parser from a Stream, so that it is compiled once for plain sockets and TLS.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Stream> stream, Handler& handler)
      : stream_(std::move(stream)), handler_(handler) {}

  void next_request() {
    parser_.emplace();
    parser_->header_limit(kLargestHeader);
    // The real limit depends on the caller.
    parser_->body_limit(kUnbounded);
    admission_.reset();
    std::string().swap(response_.body);
    stream_->wait_at_most(kTimeForHeader);
    parse();
  }

 private:
  Stream::Done then(void (Connection::*step)()) {
    return [self = shared_from_this(), step](std::size_t) { (*self.*step)(); };
  }

  void read() {
    // Only a chunk's header can grow this far without the parser taking or refusing it.
    if (std::ssize(unparsed_) > 2 * kLargestHeader) return refuse(beast::error::header_limit);
    stream_->read_some(chunk_, [self = shared_from_this()](std::size_t size) {
      self->unparsed_.append(self->chunk_.data(), size);
      self->parse();
    });
  }

  void parse() {
    while (!parser_->is_done()) {
      if (unparsed_.empty()) return read();
      boost::system::error_code error;
      unparsed_.erase(0, parser_->put(boost::asio::buffer(unparsed_), error));
      if (error == beast::error::need_more) return read();
      if (error) return refuse(error);
      if (!admission_ && parser_->is_header_done()) return admit();
    }
    answer();
  }

  void admit() {
    const auto& message = parser_->get();
    const std::string_view target = message.target();
    request_ = {.method = is_head() ? "GET" : std::string(message.method_string()),
                .path = std::string(target.substr(0, target.find('?'))),
                .host = message.count(beast::field::host) == 1
                            ? std::string(message[beast::field::host])
                            : "",
                .authorization = std::string(message[beast::field::authorization])};
    if (message.count(beast::field::origin) > 0) request_.origin = message[beast::field::origin];
    admission_ = handler_.admit(request_);
    if (admission_->refused) return send(std::move(*admission_->refused));
    const auto largest = static_cast<std::uint64_t>(admission_->largest_body);
    if (parser_->content_length().value_or(0) > largest) return refuse(beast::error::body_limit);
    parser_->body_limit(largest);
    stream_->wait_at_most(kTimeForBody);
    if (!boost::beast::iequals(message[beast::field::expect], "100-continue")) return parse();
    stream_->write("HTTP/1.1 100 Continue\r\n\r\n", {}, then(&Connection::parse));
  }

  void answer() {
    stream_->stop_waiting();
    request_.body = std::move(parser_->get().body());
    handler_.answer(std::move(request_), admission_->caller,
                    [self = shared_from_this()](Response response) {
                      self->stream_->post([self, response = std::move(response)]() mutable {
                        self->send(std::move(response));
                      });
                    });
  }

  void refuse(boost::system::error_code error) {
    if (error == beast::error::header_limit) {
      send(refusal(Status::kHeadersTooLarge, cat("headers are over ", size_text(kLargestHeader))));
    } else if (error == beast::error::body_limit && admission_) {
      send(refusal(Status::kContentTooLarge,
                   cat("the body is over ", size_text(admission_->largest_body))));
    } else {
      send(refusal(Status::kBadRequest, cat("not valid HTTP: ", error.message())));
    }
  }

  void send(Response response) {
    const bool keep_alive = parser_->is_done() && parser_->keep_alive();
    response_ = std::move(response);
    head_ = head_of(response_, keep_alive);
    stream_->wait_at_most(kTimeForBody);
    stream_->write(head_, is_head() ? std::string_view() : response_.body,
                   then(keep_alive ? &Connection::next_request : &Connection::leave));
  }

  // Closing with input unread resets the connection, which can take the response with it.
  void leave() {
    stream_->end_writing();
    stream_->wait_at_most(kTimeToLeave);
    discard();
  }
  void discard() { stream_->read_some(chunk_, then(&Connection::discard)); }

  bool is_head() const { return parser_->get().method() == beast::verb::head; }

  std::shared_ptr<Stream> stream_;
  Handler& handler_;
  std::array<char, 16 * kKiB> chunk_;
  std::string unparsed_;
  std::optional<beast::request_parser<beast::string_body>> parser_;
  Request request_;
  std::optional<Admission> admission_;
  std::string head_;
  Response response_;
};

}  // namespace

void converse(std::shared_ptr<Stream> stream, Handler& handler) {
  std::make_shared<Connection>(std::move(stream), handler)->next_request();
}

}  // namespace gpuprobe::http
