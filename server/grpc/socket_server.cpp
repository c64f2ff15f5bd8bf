#include "server/grpc/socket_server.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace gpuprobe {
namespace {

constexpr std::size_t kMostConnectionsOfAUser = 1024;
// Beyond this many, the servers of users with no connection are ended.
constexpr std::size_t kServersKept = 32;

ino_t inode_of(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

SocketServer::SocketServer(ListeningSocket socket, Service& service, CallThreads& threads,
                           bool administrators_publish)
    : socket_(std::move(socket)),
      service_(service),
      threads_(threads),
      administrators_publish_(administrators_publish),
      acceptor_(socket_, std::bind_front(&SocketServer::admit, this)) {}

std::size_t SocketServer::User::count_open() {
  std::erase_if(connections,
                [](const auto& entry) { return inode_of(entry.first) != entry.second; });
  return connections.size();
}

// At the limit the oldest connection is ended, so that idle ones cannot lock their user out. A
// client that loses one connects again.
void SocketServer::User::make_room() {
  if (connections.size() < kMostConnectionsOfAUser || count_open() < kMostConnectionsOfAUser)
    return;
  const auto [number, inode] = connections.front();
  connections.pop_front();
  // gRPC may close it at any moment, and the number go to another socket.
  const Descriptor oldest(fcntl(number, F_DUPFD_CLOEXEC, 0));
  if (inode_of(oldest.get()) == inode) shutdown(oldest.get(), SHUT_RDWR);
}

void SocketServer::admit(Descriptor connection, UnixUser peer) {
  for (auto other = users_.begin(); users_.size() > kServersKept && other != users_.end();) {
    User& user = other->second;
    const bool unused = user.count_open() == 0 && (!user.server || user.server->is_idle());
    other = unused ? users_.erase(other) : std::next(other);
  }
  User& user = users_[peer.id];
  user.make_room();
  if (!user.server) {
    const bool publishes = administrators_publish_ && peer.is_administrator();
    user.server = GrpcServer::for_caller(
        publishes ? Caller{Role::kAdministrator} : Caller{Role::kWriter, peer.owner()}, service_,
        threads_);
  }
  if (!user.server) return;
  user.connections.emplace_back(connection.get(), inode_of(connection.get()));
  user.server->adopt(std::move(connection));
}

}  // namespace gpuprobe
