#include "server/http/serve.hpp"

#include <unistd.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "server/http/connection.hpp"
#include "server/http/link_file.hpp"
#include "server/log.hpp"
#include "server/unix_socket.hpp"

namespace gpuprobe::http {
namespace {

using asio::ip::tcp;

// Accepts and serves connections on one I/O thread.
class Listener {
 public:
  // Throws if the port or the certificate cannot be used.
  Listener(std::string host, const std::string& port, const Network& network, const Gate& gate,
           std::shared_ptr<Service> service)
      : site_(gate, std::move(service)) {
    if (network.has_tls()) {
      tls_.emplace(asio::ssl::context::tls_server);
      SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
      tls_->use_certificate_chain(asio::buffer(network.certificate));
      tls_->use_private_key(asio::buffer(network.private_key), asio::ssl::context::pem);
    }
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (host == "localhost") host = "127.0.0.1";
    acceptor_ = tcp::acceptor(context_, *tcp::resolver(context_).resolve(host, port).begin());
    port_ = acceptor_.local_endpoint().port();
    asio::co_spawn(context_, accept_all(), asio::detached);
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Listener() { context_.stop(); }

  unsigned port() const { return port_; }

 private:
  asio::awaitable<void> accept_all() {
    asio::steady_timer pause(context_);
    for (;;) {
      try {
        const auto connection = std::make_shared<Connection>(context_);
        co_await acceptor_.async_accept(connection->tcp.socket(), asio::use_awaitable);
        if (!make_room()) continue;
        connections_.push_back(connection);
        asio::co_spawn(context_, serve_connection(connection, tls_ ? &*tls_ : nullptr, site_),
                       asio::detached);
        continue;
      } catch (const std::exception&) {
        // Out of descriptors, most likely, and trying again at once would spin.
        pause.expires_after(std::chrono::milliseconds(100));
      }
      co_await pause.async_wait(asio::use_awaitable);
    }
  }

  // When all places are taken, the client that has kept us waiting longest loses its place, so slow
  // clients cannot lock others out.
  bool make_room() {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() < kMostConnections) return true;
    const auto slowest = std::ranges::min_element(
        connections_, {}, [](const auto& connection) { return connection.lock()->waiting_since; });
    if (slowest->lock()->waiting_since == Connection::kNotWaiting) return false;
    slowest->lock()->tcp.close();
    connections_.erase(slowest);
    return true;
  }

  // The site's threads post to the context, so it is destroyed after them.
  std::optional<asio::ssl::context> tls_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  unsigned port_ = 0;
  std::vector<std::weak_ptr<Connection>> connections_;
  Site site_;
  std::jthread thread_;
};

struct Dashboard {
  std::optional<Listener> listener;
  LinkFile link_file;
  // A shared daemon sends whoever connects here the link to their own records.
  std::optional<ListeningSocket> link_socket;
  std::optional<UnixAcceptor> link_acceptor;
};

std::string last_port_path() { return host_state_path("dashboard.port"); }

// For any free port, the one that was used last comes first, so that saved links keep working.
std::vector<std::string> ports_to_try(const std::string& port) {
  const Result<std::string> last = read_file(last_port_path(), kKiB);
  if (port != "0" || !last) return {port};
  return {std::string(trim(*last)), port};
}

}  // namespace

Result<std::shared_ptr<void>> serve(const std::string& address, const Network& network,
                                    const std::string& store, std::shared_ptr<Service> service,
                                    const std::string& shared_socket) {
  const Gate gate = GPUPROBE_TRY(Gate::create(address, network));
  const std::string host = address.substr(0, address.rfind(':'));
  auto dashboard = std::make_shared<Dashboard>();
  const std::string port = address.substr(host.size() + 1);
  std::string failure;
  for (const std::string& candidate : ports_to_try(port)) {
    try {
      dashboard->listener.emplace(host, candidate, network, gate, service);
      break;
    } catch (const beast::system_error& error) {
      failure = error.code().message();
    }
  }
  if (!dashboard->listener) return unavailable("cannot listen on ", address, ": ", failure);
  const unsigned bound = dashboard->listener->port();
  if (port == "0") {
    Result<> kept = make_folder_for(last_port_path(), 0700);
    if (kept) kept = write_file(last_port_path(), cat(bound, '\n'));
    if (!kept) log_warning("the dashboard's port will change at a restart: ", kept.error().message);
  }

  const bool is_wildcard = host == "0.0.0.0" || host == "[::]";
  const std::string url = cat(gate.scheme(), is_wildcard ? "localhost" : host, ':', bound, '/');
  const auto link_for = [gate, url, store](std::string_view owner) {
    const std::string token = gate.token_for(owner);
    return DashboardLink{cat(url, "#token=", token), url, token, getpid(), store};
  };
  if (const Result<> published = dashboard->link_file.publish(link_for("")); !published) {
    log_warning("gpuprobe dashboard will not find this daemon: ", published.error().message);
  }
  if (!shared_socket.empty()) {
    dashboard->link_socket.emplace(
        GPUPROBE_TRY(ListeningSocket::claim(dashboard_link_socket(shared_socket), true)));
    dashboard->link_acceptor.emplace(
        *dashboard->link_socket, [link_for](Descriptor connection, UnixUser user) {
          const std::string link = to_json(link_for(user.is_administrator() ? "" : user.owner()));
          send(connection.get(), link.data(), link.size(), MSG_NOSIGNAL);
        });
  }
  log_info("the dashboard is on ", url, is_wildcard ? " and every other address" : "");
  return std::shared_ptr<void>(std::move(dashboard));
}

}  // namespace gpuprobe::http
