#include "server/http/link_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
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

}  // namespace gpuprobe::http
