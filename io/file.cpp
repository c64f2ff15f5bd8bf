#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/try.hpp"

namespace gpuprobe {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Error system_error(std::string_view what) {
  const int code = errno;
  return {code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kUnavailable,
          cat(what, ": ", std::strerror(code))};
}

Result<std::string> read_file(const std::string& path, Bytes limit) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return system_error(path);
  const auto over_limit = [&] {
    return too_large(path, ": larger than the limit of ", size_text(limit));
  };
  if (status.st_size > limit && S_ISREG(status.st_mode)) return over_limit();
  std::string content;
  content.reserve(S_ISREG(status.st_mode) ? status.st_size : 0);
  std::array<char, 64 * kKiB> chunk;
  while (true) {
    const ssize_t got = read(file.get(), chunk.data(), chunk.size());
    if (got == 0) return content;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return system_error(path);
    if (std::ssize(content) + got > limit) return over_limit();
    content.append(chunk.data(), got);
  }
}

Result<std::string> read_text(const std::string& path, Bytes limit) {
  std::string text = GPUPROBE_TRY(read_file(path, limit));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return invalid(path, ": the file is UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return system_error("cannot write");
    bytes.remove_prefix(written);
  }
  return {};
}

Result<> write_file(const std::string& path, std::string_view content) {
  struct stat status {};
  const bool exists = lstat(path.c_str(), &status) == 0;
  // A device, pipe or link is written through, since renaming would replace it.
  const bool replace = !exists || S_ISREG(status.st_mode);
  const std::string target = replace ? cat(path, '.', getpid(), ".tmp") : path;
  const Descriptor file(open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                             exists ? status.st_mode & 0777 : 0666));
  if (!file) return system_error(path);
  Result<> written = at(path, write_all(file.get(), content));
  if (!replace) return written;
  if (written && (fsync(file.get()) != 0 || rename(target.c_str(), path.c_str()) != 0)) {
    written = system_error(path);
  }
  if (!written) unlink(target.c_str());
  return written;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace gpuprobe
