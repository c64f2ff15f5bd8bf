#include "server/http/serve.hpp"

#include <unistd.h>

#include "core/base/try.hpp"
#include "server/http/connection.hpp"
#include "server/http/link_givers.hpp"
#include "server/http/site.hpp"
#include "server/log.hpp"

namespace gpuprobe {
namespace {

// In this order: the site's workers post to the listener's streams until they end.
struct HttpServer {
  std::unique_ptr<http::Listener> listener;
  std::optional<http::Site> site;
  http::LinkFile link_file;
  std::optional<http::LinkSocket> link_socket;

  ~HttpServer() {
    if (listener) listener->stop();
  }
};

}  // namespace

Result<std::shared_ptr<void>> serve_http(const std::string& address, const Network& network,
                                         const std::string& store, std::shared_ptr<Service> service,
                                         const std::string& shared_socket) {
  const http::Gate gate = GPUPROBE_TRY(http::Gate::create(address, network));
  auto server = std::make_shared<HttpServer>();
  server->listener = GPUPROBE_TRY(http::Listener::bind(address, network));
  http::Site& site = server->site.emplace(gate, std::move(service));

  const std::string host = address.substr(0, address.rfind(':'));
  const bool is_wildcard = host == "0.0.0.0" || host == "[::]";
  const std::string url =
      cat(gate.scheme(), is_wildcard ? "localhost" : host, ':', server->listener->port(), '/');
  const auto link_for = [gate, url, store](std::string_view owner) {
    const std::string token = gate.token_for(owner);
    return DashboardLink{cat(url, "#token=", token), url, token, getpid(), store};
  };
  if (const Result<> published = server->link_file.publish(link_for("")); !published) {
    log_warning("gpuprobe dashboard will not find this daemon: ", published.error().message);
  }
  if (!shared_socket.empty()) {
    server->link_socket.emplace(
        GPUPROBE_TRY(ListeningSocket::claim(dashboard_link_socket(shared_socket), true)), link_for);
  }
  server->listener->start([&site](auto stream) { http::converse(std::move(stream), site); });
  log_info("the dashboard is on ", url, is_wildcard ? " and every other address" : "");
  return std::shared_ptr<void>(std::move(server));
}

}  // namespace gpuprobe
