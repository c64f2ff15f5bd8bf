#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/try.hpp"
#include "io/random_word.hpp"

namespace gpuprobe {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Error system_error(std::string_view what) {
  const int code = errno;
  return {code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kUnavailable,
          cat(what, ": ", std::strerror(code))};
}

bool append_within(std::string& content, std::string_view more, Bytes limit) {
  const Bytes needed = std::ssize(content) + std::ssize(more);
  if (needed > limit) return false;
  if (content.size() + more.size() > content.capacity()) {
    // A string that doubles by itself could reserve twice the limit. These steps end at the limit.
    Bytes capacity = limit;
    while (capacity / 4 >= needed) capacity /= 4;
    content.reserve(capacity);
  }
  content += more;
  return true;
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
    if (!append_within(content, std::string_view(chunk.data(), got), limit)) return over_limit();
  }
}

Result<std::string> as_text(std::string bytes) {
  constexpr std::pair<std::string_view, std::string_view> kOtherKinds[] = {
      {"\xFF\xFE", "UTF-16; save it as UTF-8"},
      {"\xFE\xFF", "UTF-16; save it as UTF-8"},
      {"\x1F\x8B", "compressed; pipe it in with zcat"},
      {"\x28\xB5\x2F\xFD", "compressed; pipe it in with zstdcat"},
      {"\3757zXZ", "compressed; pipe it in with xzcat"},
      {"PK\x03\x04", "a zip archive or an office document, not plain text"},
      {"\177ELF", "compiled code, not text"},
      {"\x89PNG", "a picture, not text"},
      {"\xFF\xD8\xFF", "a picture, not text"}};
  for (const auto& [start, kind] : kOtherKinds) {
    if (bytes.starts_with(start)) return invalid("the file is ", kind);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  std::string_view rest = trim(bytes);
  const std::string_view first = take_line(rest);
  if (first.starts_with("```") && first.find_first_of("` ", 3) == first.npos &&
      rest.ends_with("\n```")) {
    // The fence's line breaks are kept, so that errors give the file's own line numbers.
    bytes.resize(rest.data() + rest.size() - 3 - bytes.data());
    bytes.erase(first.data() - bytes.data(), first.size());
  }
  return bytes;
}

Result<std::string> read_text(const std::string& path, Bytes limit) {
  return at(path, as_text(GPUPROBE_TRY(read_file(path, limit))));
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
  // A link is followed, so that its target is replaced. That is not done in /dev and /proc, where a
  // link stands for an open descriptor.
  const bool follows =
      !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/") && !path.starts_with("/proc/");
  std::array<char, PATH_MAX> resolved;
  const std::string real =
      follows && realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
  struct stat status {};
  const bool exists = lstat(real.c_str(), &status) == 0;
  // A device or pipe is written through, since renaming would replace it.
  const bool replace = !exists || S_ISREG(status.st_mode);
  // The draft is hidden, or a program that reads the whole folder would take it for a second file.
  const std::size_t name = real.rfind('/') + 1;
  const std::string target =
      replace ? cat(real.substr(0, name), '.', real.substr(name), '.', random_word(), ".tmp")
              : real;
  const Descriptor file(open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                             exists ? status.st_mode & 0777 : 0666));
  if (!file) return system_error(path);
  Result<> written = at(path, write_all(file.get(), content));
  if (!replace) return written;
  if (written && (fsync(file.get()) != 0 || rename(target.c_str(), real.c_str()) != 0)) {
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
