#pragma once

#include <deque>

#include "server/grpc/grpc_server.hpp"
#include "server/unix_socket.hpp"

namespace gpuprobe {

// Serves gRPC on the Unix socket. gRPC does not tell a handler which user is calling, so the
// connections of each user go to a gRPC server of their own.
class SocketServer {
 public:
  // With `administrators_publish`, what root and the daemon's user write is for everyone.
  SocketServer(ListeningSocket socket, Service& service, CallThreads& threads,
               bool administrators_publish);

 private:
  struct User {
    std::unique_ptr<GrpcServer> server;
    // The descriptors given to gRPC, oldest first. Each has its socket's inode, since gRPC closes
    // them without notice and the numbers are then reused.
    std::deque<std::pair<int, ino_t>> connections;

    std::size_t count_open();
    void make_room();
  };

  void admit(Descriptor connection, UnixUser peer);

  ListeningSocket socket_;
  Service& service_;
  CallThreads& threads_;
  bool administrators_publish_;
  std::map<uid_t, User> users_;
  UnixAcceptor acceptor_;
};

}  // namespace gpuprobe
