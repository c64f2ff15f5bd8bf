#include "server/http/link_givers.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/try.hpp"
#include "io/json.hpp"

namespace gpuprobe::http {

Result<> LinkFile::publish(const DashboardLink& link) {
  const std::string path = dashboard_link_path();
  GPUPROBE_TRY(make_folder_for(path, 0700));
  // The file is private and locked before it has its name.
  std::string draft = path + ".XXXXXX";
  Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error(path);
  if (flock(file.get(), LOCK_EX) != 0 || !write_all(file.get(), to_json(link) + '\n') ||
      rename(draft.c_str(), path.c_str()) != 0) {
    const Error error = system_error(path);
    unlink(draft.c_str());
    return error;
  }
  file_ = std::move(file);
  return {};
}

LinkFile::~LinkFile() {
  // It has no name left if a daemon on another socket has replaced it.
  struct stat status {};
  if (file_ && fstat(file_.get(), &status) == 0 && status.st_nlink > 0) {
    unlink(dashboard_link_path().c_str());
  }
}

LinkSocket::LinkSocket(ListeningSocket socket, LinkFor link_for)
    : socket_(std::move(socket)),
      link_for_(std::move(link_for)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      thread_([this] { serve(); }) {}

LinkSocket::~LinkSocket() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void LinkSocket::serve() {
  std::array<pollfd, 2> watched{{{socket_.get(), POLLIN}, {stop_.get(), POLLIN}}};
  while (poll(watched.data(), watched.size(), -1) < 0 || watched[1].revents == 0) {
    const Descriptor asker(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(asker.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      continue;
    }
    const bool administrator = peer.uid == 0 || peer.uid == geteuid();
    const std::string link = to_json(link_for_(administrator ? "" : cat("uid:", peer.uid)));
    send(asker.get(), link.data(), link.size(), MSG_NOSIGNAL);
  }
}

}  // namespace gpuprobe::http
