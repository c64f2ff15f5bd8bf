#include "server/grpc/socket_server.hpp"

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
namespace {

constexpr std::size_t kMostConnectionsOfAUser = 1024;
// Beyond this many, the servers of users with no connection are ended.
constexpr std::size_t kServersKept = 32;

ino_t inode_of(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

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

SocketServer::SocketServer(ListeningSocket socket, std::shared_ptr<Service> service,
                           bool owners_publish)
    : socket_(std::move(socket)),
      service_(std::move(service)),
      owners_publish_(owners_publish),
      stop_(eventfd(0, EFD_CLOEXEC)),
      thread_([this] { accept_all(); }) {}

SocketServer::~SocketServer() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

std::size_t SocketServer::User::count_open() {
  std::erase_if(connections,
                [](const auto& entry) { return inode_of(entry.first) != entry.second; });
  return connections.size();
}

// Idle connections must not lock their user out. A client that loses one connects again.
void SocketServer::User::make_room() {
  if (connections.size() < kMostConnectionsOfAUser || count_open() < kMostConnectionsOfAUser)
    return;
  const auto [number, inode] = connections.front();
  connections.pop_front();
  // gRPC may close it at any moment, and the number go to another socket.
  const Descriptor oldest(fcntl(number, F_DUPFD_CLOEXEC, 0));
  if (inode_of(oldest.get()) == inode) shutdown(oldest.get(), SHUT_RDWR);
}

void SocketServer::accept_all() {
  std::array<pollfd, 2> watched{{{socket_.get(), POLLIN}, {stop_.get(), POLLIN}}};
  while (poll(watched.data(), watched.size(), -1) < 0 || watched[1].revents == 0) {
    Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (connection) {
      admit(std::move(connection));
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
      log_warning(system_error("cannot accept a connection").message);
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

void SocketServer::admit(Descriptor connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  const bool administrator = peer.uid == 0 || peer.uid == geteuid();
  if (!administrator && !socket_.shared()) return;
  for (auto other = users_.begin(); users_.size() > kServersKept && other != users_.end();) {
    other = other->second.count_open() == 0 ? users_.erase(other) : std::next(other);
  }
  User& user = users_[peer.uid];
  user.make_room();
  if (!user.server) {
    user.server = CallerServer::start(administrator && owners_publish_
                                          ? Caller{Role::kAdministrator}
                                          : Caller{Role::kWriter, cat("uid:", peer.uid)},
                                      service_);
  }
  if (!user.server) return;
  user.connections.emplace_back(connection.get(), inode_of(connection.get()));
  user.server->adopt(std::move(connection));
}

}  // namespace gpuprobe
