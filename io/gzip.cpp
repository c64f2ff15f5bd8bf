#include "io/gzip.hpp"

#include <zlib.h>

#include <memory>

#include "core/base/try.hpp"

namespace gpuprobe {

Result<std::string> read_text_or_gzip(const std::string& path, Bytes limit) {
  if (!path.ends_with(".gz")) return read_text(path, limit);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return system_error(path);
  std::string text;
  std::array<char, 64 * kKiB> buffer;
  for (int count = 0; (count = gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
    if (!append_within(text, std::string_view(buffer.data(), count), limit))
      return too_large(path, ": unpacks past the limit of ", size_text(limit));
  }
  int status = Z_OK;
  // zlib's message starts with the path.
  const char* message = gzerror(file.get(), &status);
  if (status != Z_OK) return invalid(message);
  return at(path, as_text(std::move(text)));
}

}  // namespace gpuprobe
