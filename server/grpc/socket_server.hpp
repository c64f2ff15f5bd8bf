#pragma once

#include <sys/types.h>

#include <deque>
#include <thread>

#include "server/grpc/grpc_server.hpp"

namespace gpuprobe {

// A Unix socket that no other daemon has. Its file is removed with it.
class ListeningSocket {
 public:
  // A socket that is not `shared` admits only this user and root.
  static Result<ListeningSocket> claim(const std::string& path, bool shared);
  ListeningSocket(ListeningSocket&&) = default;
  ~ListeningSocket();

  int get() const { return socket_.get(); }
  bool shared() const { return shared_; }

 private:
  ListeningSocket() = default;

  std::string path_;
  bool shared_ = false;
  Descriptor lock_;
  Descriptor socket_;
};

// Accepts connections, and gives each user's to a gRPC server of their own. gRPC does not tell a
// handler who is calling on a Unix socket; this way the kernel does, and no call can be confused.
class SocketServer {
 public:
  // With `owners_publish`, what root and this user write is for everyone.
  SocketServer(ListeningSocket socket, std::shared_ptr<Service> service, bool owners_publish);
  ~SocketServer();

 private:
  struct User {
    std::unique_ptr<CallerServer> server;
    // The descriptors that were handed over, oldest first, and the socket that each was then.
    std::deque<std::pair<int, ino_t>> connections;

    std::size_t count_open();
    void make_room();
  };

  void accept_all();
  void admit(Descriptor connection);

  ListeningSocket socket_;
  std::shared_ptr<Service> service_;
  bool owners_publish_;
  std::map<uid_t, User> users_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace gpuprobe
