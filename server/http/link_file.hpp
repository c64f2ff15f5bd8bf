#pragma once

#include "io/dashboard_link.hpp"
#include "io/file.hpp"

namespace gpuprobe::http {

// Keeps the link at dashboard_link_path() for as long as it exists.
class LinkFile {
 public:
  ~LinkFile();
  Result<> publish(const DashboardLink& link);

 private:
  Descriptor file_;
};

}  // namespace gpuprobe::http
