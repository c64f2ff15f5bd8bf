#include "client/remote/socket_api.hpp"

#include "client/remote/http2_connection.hpp"

namespace gpuprobe {

SocketApi::~SocketApi() {
  for (const auto& slot : idle_) delete slot.load();
}

Reply SocketApi::exchange(const std::string& path, std::string_view request,
                          Clock::time_point deadline) {
  std::unique_ptr<Http2Connection> connection;
  for (auto& slot : idle_) {
    if (!connection || !connection->is_this_process()) connection.reset(slot.exchange(nullptr));
  }
  if (!connection || !connection->is_this_process()) {
    std::string_view socket = endpoint().address;
    socket.remove_prefix(socket.starts_with("unix://") ? 7 : 5);
    connection = std::make_unique<Http2Connection>(socket);
  }
  Reply reply = connection->call(path, request, deadline);
  reply.was_connected = connection->was_greeted();
  const bool broken = reply.status == Reply::kUnreachable || reply.status == Reply::kTimedOut;
  for (auto& slot : idle_) {
    // The idle connections lead to the same daemon, so they are broken too.
    if (broken) delete slot.exchange(nullptr);
    if (Http2Connection* empty = nullptr;
        !broken && slot.compare_exchange_strong(empty, connection.get())) {
      static_cast<void>(connection.release());
      break;
    }
  }
  return reply;
}

}  // namespace gpuprobe
