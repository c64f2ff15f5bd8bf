#pragma once

#include <sys/types.h>

#include <functional>
#include <thread>

#include "io/file.hpp"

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

// Who made a connection, as the kernel reports it.
struct UnixUser {
  uid_t id;

  // Root, or the daemon's own user.
  bool is_administrator() const;
  // The owner of this user's private records.
  std::string owner() const;
};

// Accepts a socket's connections on a thread of its own, until it is destroyed.
class UnixAcceptor {
 public:
  using Accept = std::function<void(Descriptor connection, UnixUser user)>;

  UnixAcceptor(const ListeningSocket& socket, Accept accept);
  ~UnixAcceptor();

 private:
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace gpuprobe
