#include "server/unix_socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/base/try.hpp"
#include "io/locations.hpp"
#include "server/log.hpp"

namespace gpuprobe {

Result<ListeningSocket> ListeningSocket::claim(const std::string& path, bool shared) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return invalid(path, ": a socket's path is at most ", sizeof address.sun_path - 1,
                   " bytes; use --socket or a shorter GPUPROBE_HOME");
  }
  path.copy(address.sun_path, path.size());
  GPUPROBE_TRY(make_folder_for(path, shared ? 0755 : 0700));
  ListeningSocket claimed;
  // The kernel drops the lock with the process, so a socket that a killed daemon left is no
  // obstacle.
  claimed.lock_ =
      Descriptor(open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!claimed.lock_) return system_error(path + ".lock");
  if (flock(claimed.lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return system_error(cat("cannot lock ", path, ".lock"));
    return unavailable("another gpuprobed is already running on ", path);
  }
  if (struct stat status{}; lstat(path.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode)) {
    return invalid(path, " exists and is not a socket");
  }
  unlink(path.c_str());
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), shared ? 0666 : 0600) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    return system_error(path);
  }
  claimed.path_ = path;
  claimed.shared_ = shared;
  claimed.socket_ = std::move(socket);
  return claimed;
}

ListeningSocket::~ListeningSocket() {
  if (socket_) unlink(path_.c_str());
}

bool UnixUser::is_administrator() const { return id == 0 || id == geteuid(); }
std::string UnixUser::owner() const { return cat("uid:", id); }

UnixAcceptor::UnixAcceptor(const ListeningSocket& socket, Accept accept)
    : stop_(eventfd(0, EFD_CLOEXEC)) {
  thread_ = std::thread([this, &socket, accept = std::move(accept)] {
    std::array<pollfd, 2> watched{{{socket.get(), POLLIN}, {stop_.get(), POLLIN}}};
    while (poll(watched.data(), watched.size(), -1) < 0 || watched[1].revents == 0) {
      Descriptor connection(accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      ucred peer{};
      socklen_t size = sizeof peer;
      if (connection && getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
        const UnixUser user{peer.uid};
        if (socket.shared() || user.is_administrator()) accept(std::move(connection), user);
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        log_warning(system_error("cannot accept a connection").message);
        std::this_thread::sleep_for(std::chrono::seconds(1));
      }
    }
  });
}

UnixAcceptor::~UnixAcceptor() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

}  // namespace gpuprobe
