#include "io/file_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gpuprobe {
namespace {

class PipedSource final : public ByteSource {
 public:
  explicit PipedSource(std::string bytes) : ByteSource(bytes.size()), bytes_(std::move(bytes)) {}

 private:
  Result<std::string_view> fetch(Offset offset, Offset length, std::string&) const override {
    return std::string_view(bytes_).substr(offset, length);
  }

  std::string bytes_;
};

}  // namespace

Result<std::string_view> FileSource::fetch(Offset offset, Offset length,
                                           std::string& buffer) const {
  if (buffer.size() < length) {
    std::string().swap(buffer);
    buffer.resize(length);
  }
  for (Offset done = 0; done < length;) {
    const ssize_t got =
        pread(file_.get(), buffer.data() + done, length - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return system_error("cannot read");
    if (got == 0) return invalid("the file shrank while it was read");
    done += got;
  }
  return std::string_view(buffer.data(), length);
}

Result<std::unique_ptr<ByteSource>> open_source(const std::string& path) {
  using Pointer = std::unique_ptr<ByteSource>;
  struct stat status {};
  if (path != "-" && stat(path.c_str(), &status) != 0) return system_error(path);
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) return invalid(path, ": is a device");
  if (!S_ISREG(status.st_mode)) {
    return Pointer(std::make_unique<PipedSource>(GPUPROBE_TRY(read_file(path, kGiB))));
  }
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fstat(file.get(), &status) != 0) return system_error(path);
  return Pointer(std::make_unique<FileSource>(std::move(file), status.st_size));
}

}  // namespace gpuprobe
