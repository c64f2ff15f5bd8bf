#pragma once

#include <functional>
#include <thread>

#include "io/dashboard_link.hpp"
#include "io/file.hpp"
#include "server/grpc/socket_server.hpp"

namespace gpuprobe::http {

// Keeps the link at dashboard_link_path() for as long as it exists.
class LinkFile {
 public:
  ~LinkFile();
  Result<> publish(const DashboardLink& link);

 private:
  Descriptor file_;
};

// Gives each user of a shared daemon their link. The kernel says who is asking.
class LinkSocket {
 public:
  using LinkFor = std::function<DashboardLink(std::string_view owner)>;

  LinkSocket(ListeningSocket socket, LinkFor link_for);
  ~LinkSocket();

 private:
  void serve();

  ListeningSocket socket_;
  LinkFor link_for_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace gpuprobe::http
