#include "server/http/transport.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <thread>

#include "core/base/try.hpp"
#include "server/log.hpp"

namespace gpuprobe::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Clock = std::chrono::steady_clock;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

class SocketStream : public Stream, public std::enable_shared_from_this<SocketStream> {
 public:
  explicit SocketStream(Socket socket)
      : socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  void start_tls(asio::ssl::context& context, std::function<void()> then) {
    constexpr std::chrono::seconds kHandshake{10};
    wait_at_most(kHandshake);
    tls_.emplace(socket_, context);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this(), then = std::move(then)](error_code error) {
                            if (!error) then();
                          });
  }

  void read_some(std::span<char> into, Done done) override {
    const asio::mutable_buffer buffer(into.data(), into.size());
    with_stream([&](auto& stream) { stream.async_read_some(buffer, unless_failed(done)); });
  }

  void write(std::string_view head, std::string_view body, Done done) override {
    const std::array buffers{asio::buffer(head), asio::buffer(body)};
    with_stream([&](auto& stream) { asio::async_write(stream, buffers, unless_failed(done)); });
  }

  void end_writing() override {
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
  }

  void post(std::function<void()> task) override {
    asio::post(timer_.get_executor(), std::move(task));
  }

  void wait_at_most(std::chrono::seconds patience) override {
    waiting_since_ = Clock::now();
    timer_.expires_after(patience);
    timer_.async_wait([weak = weak_from_this()](error_code) {
      const auto self = weak.lock();
      if (self && self->timer_.expiry() <= Clock::now()) self->close();
    });
  }

  void stop_waiting() override {
    waiting_since_ = Clock::time_point::max();
    timer_.expires_at(waiting_since_);
  }

  Clock::time_point waiting_since() const { return waiting_since_; }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  void with_stream(auto use) { tls_ ? use(*tls_) : use(socket_); }

  std::function<void(error_code, std::size_t)> unless_failed(Done done) {
    return [self = shared_from_this(), done = std::move(done)](error_code error, std::size_t size) {
      if (!error) done(size);
    };
  }

  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  Timer timer_;
  Clock::time_point waiting_since_ = Clock::time_point::max();
};

class TcpListener : public Listener {
 public:
  ~TcpListener() override { TcpListener::stop(); }

  void use_tls(const Network& network) {
    tls_.emplace(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
    tls_->use_certificate_chain(asio::buffer(network.certificate));
    tls_->use_private_key(asio::buffer(network.private_key), asio::ssl::context::pem);
  }

  void listen(const std::string& address) {
    const std::size_t colon = address.rfind(':');
    std::string host = address.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (host == "localhost") host = "127.0.0.1";
    const tcp::endpoint endpoint = *asio::ip::basic_resolver<tcp, Executor>(context_)
                                        .resolve(host, address.substr(colon + 1))
                                        .begin();
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
  }

  unsigned port() const override { return acceptor_.local_endpoint().port(); }

  void start(Accept accept) override {
    accept_ = std::move(accept);
    accept_next();
    thread_ = std::thread([this] { run(); });
  }

  void stop() override {
    context_.stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void run() {
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::exception& error) {
        log_warning("dropped an HTTP connection: ", error.what());
      }
    }
  }

  void accept_next() {
    acceptor_.async_accept([this](error_code error, Socket socket) {
      if (!error) {
        accept_next();
        return admit(std::move(socket));
      }
      // Out of descriptors, most likely, and trying again at once would spin.
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](error_code) { accept_next(); });
    });
  }

  void admit(Socket socket) {
    if (!make_room()) return;
    error_code ignored;
    socket.set_option(tcp::no_delay(true), ignored);
    const auto stream = std::make_shared<SocketStream>(std::move(socket));
    streams_.push_back(stream);
    if (!tls_) return accept_(stream);
    stream->start_tls(*tls_, [this, stream] { accept_(stream); });
  }

  bool make_room() {
    std::erase_if(streams_, [](const auto& stream) { return stream.expired(); });
    if (streams_.size() < kMostConnections) return true;
    const auto since = [](const std::weak_ptr<SocketStream>& weak) {
      const auto stream = weak.lock();
      return stream ? stream->waiting_since() : Clock::time_point::min();
    };
    const auto slowest = std::min_element(streams_.begin(), streams_.end(),
                                          [&](auto& a, auto& b) { return since(a) < since(b); });
    if (since(*slowest) == Clock::time_point::max()) return false;
    if (const auto stream = slowest->lock()) stream->close();
    streams_.erase(slowest);
    return true;
  }

  std::optional<asio::ssl::context> tls_;
  asio::io_context context_{1};
  asio::basic_socket_acceptor<tcp, Executor> acceptor_{context_};
  Timer pause_{context_};
  Accept accept_;
  std::vector<std::weak_ptr<SocketStream>> streams_;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<Listener>> Listener::bind(const std::string& address,
                                                 const Network& network) {
  auto listener = std::make_unique<TcpListener>();
  try {
    if (network.has_tls()) listener->use_tls(network);
  } catch (const boost::system::system_error& error) {
    return invalid("cannot use the certificate and key: ", error.code().message());
  }
  try {
    listener->listen(address);
  } catch (const boost::system::system_error& error) {
    return unavailable("cannot listen on ", address, ": ", error.code().message());
  }
  return std::unique_ptr<Listener>(std::move(listener));
}

}  // namespace gpuprobe::http
