#include "io/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "io/binary.hpp"
#include "io/file_source.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kChunk = 128 * kKiB;
constexpr Bytes kLargestInMemory = 32 * kMiB;
constexpr Bytes kLargestMember = 4 * kGiB;

Result<Descriptor> temporary_file() {
  std::string path = environment("TMPDIR").value_or("/tmp") + "/gpuprobe-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file || unlink(path.c_str()) != 0) return system_error(path);
  return file;
}

class ArchiveReader {
 public:
  ArchiveReader(const ByteSource& source, const MemberVisitor& visitor, Allowance& allowance)
      : source_(source), visitor_(visitor), allowance_(allowance) {}

  Result<> read() {
    archive_read_support_format_ar(archive_.get());
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_set_callback_data(archive_.get(), this);
    archive_read_set_read_callback(archive_.get(), on_read);
    archive_read_set_seek_callback(archive_.get(), on_seek);
    if (archive_read_open1(archive_.get()) != ARCHIVE_OK) return damaged();
    while (!allowance_.spent()) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return check_end();
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return damaged();
      const char* path = archive_entry_pathname(entry);
      const std::string name = path != nullptr ? path : "?";
      GPUPROBE_TRY(at(quoted(name), read_member(name, archive_entry_size(entry))));
      if (visitor_.progress) visitor_.progress(static_cast<double>(position_) / source_.size());
    }
    return {};
  }

 private:
  static la_ssize_t on_read(archive*, void* data, const void** out) {
    auto& self = *static_cast<ArchiveReader*>(data);
    const Offset length = std::min<Offset>(kChunk, self.source_.size() - self.position_);
    const auto piece = self.source_.read(self.position_, length, "the archive", self.packed_);
    if (!piece) return ARCHIVE_FATAL;
    self.position_ += length;
    *out = piece->data();
    return std::ssize(*piece);
  }

  static la_int64_t on_seek(archive*, void* data, la_int64_t offset, int whence) {
    auto& self = *static_cast<ArchiveReader*>(data);
    const Offset size = self.source_.size();
    const Offset target = (whence == SEEK_SET   ? 0
                           : whence == SEEK_CUR ? self.position_
                                                : size) +
                          offset;
    if (target > size) return ARCHIVE_FATAL;
    self.position_ = target;
    return static_cast<la_int64_t>(target);
  }

  Error damaged() const {
    const char* reason = archive_error_string(archive_.get());
    return invalid("truncated or damaged archive",
                   reason != nullptr ? cat(": ", trim(reason)) : "");
  }

  // libarchive takes a static library that stops inside a member's header to have ended.
  Result<> check_end() const {
    const bool ar =
        (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR;
    const auto consumed = static_cast<Offset>(archive_filter_bytes(archive_.get(), 0));
    if (ar && consumed < source_.size()) return ByteSource::truncated("a member's header");
    return {};
  }

  // The view lasts until the next call.
  Result<std::string_view> unpack(Bytes length) {
    unpacked_.resize(length);
    if (length > 0 && archive_read_data(archive_.get(), unpacked_.data(), length) != length) {
      return damaged();
    }
    return std::string_view(unpacked_);
  }

  Result<> read_member(const std::string& name, Bytes size) {
    if (size < 0) return damaged();
    std::string content(GPUPROBE_TRY(unpack(std::min(size, kRecognisedWithin))));
    const bool wanted = visitor_.wants(name, content);
    if (wanted && size > kLargestMember) {
      return too_large("it unpacks past the limit of ", size_text(kLargestMember), " a member");
    }
    GPUPROBE_TRY(allowance_.unpack(wanted ? size : content.size()));
    if (!wanted) return {};
    Descriptor spool;
    if (size > kLargestInMemory) spool = GPUPROBE_TRY(temporary_file());
    if (spool) GPUPROBE_TRY(write_all(spool.get(), content));
    for (Bytes done = std::ssize(content); done < size; done += kChunk) {
      const std::string_view piece = GPUPROBE_TRY(unpack(std::min(kChunk, size - done)));
      if (spool) GPUPROBE_TRY(write_all(spool.get(), piece));
      if (!spool) content += piece;
    }
    // Reading past the end makes libarchive verify the size and checksum.
    char extra = 0;
    if (archive_read_data(archive_.get(), &extra, 1) != 0) return damaged();
    spool ? visitor_.take(name, FileSource(std::move(spool), size))
          : visitor_.take(name, MemorySource(content));
    return {};
  }

  const ByteSource& source_;
  const MemberVisitor& visitor_;
  Allowance& allowance_;
  Offset position_ = 0;
  std::string packed_;
  std::string unpacked_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

bool is_archive(std::string_view start) {
  return start.starts_with("!<arch>\n") || start.starts_with("PK\x03\x04");
}

Result<> read_archive(const ByteSource& source, const MemberVisitor& visitor,
                      Allowance& allowance) {
  return ArchiveReader(source, visitor, allowance).read();
}

}  // namespace gpuprobe
