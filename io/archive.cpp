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
// A container image's layer is one member.
constexpr Bytes kLargestMember = 64 * kGiB;

bool holds_at(std::string_view start, std::size_t offset, std::string_view signature) {
  return start.size() >= offset && start.substr(offset).starts_with(signature);
}

bool starts_with_any(std::string_view start, std::initializer_list<std::string_view> signatures) {
  return std::ranges::any_of(signatures, [&](auto one) { return start.starts_with(one); });
}

// gzip, xz, zstd, LZ4, lzip, the header of an RPM, or bzip2.
bool is_compressed(std::string_view start) {
  return starts_with_any(start, {"\x1F\x8B\x08", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD",
                                 "\x04\x22\x4D\x18", "LZIP\x01", "\xED\xAB\xEE\xDB"}) ||
         (start.starts_with("BZh") && holds_at(start, 4, "1AY&SY"));
}

bool is_regular_file(archive_entry* entry) {
  // A static library's members may have no type.
  const auto type = archive_entry_filetype(entry);
  return (type == AE_IFREG || type == 0) && archive_entry_hardlink(entry) == nullptr;
}

std::string path_of(archive_entry* entry) {
  const char* path = archive_entry_pathname(entry);
  if (path == nullptr) path = archive_entry_pathname_utf8(entry);
  if (path == nullptr) return "?";
  return path + (std::string_view(path).starts_with("./") ? 2 : 0);
}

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

  Result<> read(std::string_view archive_name) {
    // Each is named, since a call for all would link in the readers that need libxml2.
    for (const auto support :
         {archive_read_support_format_ar, archive_read_support_format_zip_seekable,
          archive_read_support_format_tar, archive_read_support_format_cpio,
          archive_read_support_format_7zip, archive_read_support_filter_gzip,
          archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_filter_bzip2, archive_read_support_filter_lz4,
          archive_read_support_filter_lzip, archive_read_support_filter_rpm}) {
      support(archive_.get());
    }
    // "Raw" takes any bytes as one member, so it would hide the damage of a plain archive.
    compressed_ = is_compressed(GPUPROBE_TRY(read_start(source_, packed_)));
    if (compressed_) {
      archive_read_support_format_raw(archive_.get());
      archive_read_support_format_empty(archive_.get());
    }
    archive_name.remove_prefix(archive_name.rfind('/') + 1);
    archive_read_set_callback_data(archive_.get(), this);
    archive_read_set_read_callback(archive_.get(), on_read);
    archive_read_set_seek_callback(archive_.get(), on_seek);
    if (archive_read_open1(archive_.get()) != ARCHIVE_OK) return damaged();
    while (!allowance_.spent()) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return check_end();
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return damaged();
      if (!is_regular_file(entry)) continue;
      const std::string name = format() == ARCHIVE_FORMAT_RAW
                                   ? std::string(archive_name.substr(0, archive_name.rfind('.')))
                                   : path_of(entry);
      GPUPROBE_TRY(at(quoted(name), read_member(name, archive_entry_size(entry))));
      // Looking for a second member would unpack all of the first.
      if (format() == ARCHIVE_FORMAT_RAW) break;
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

  int format() const { return archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK; }

  // libarchive sees a proper end in a static library that stops inside a member's header, and in a
  // tar file that stops between members.
  Result<> check_end() {
    if (compressed_) return {};
    const auto consumed = static_cast<Offset>(archive_filter_bytes(archive_.get(), 0));
    if (format() == ARCHIVE_FORMAT_AR && consumed < source_.size())
      return ByteSource::truncated("a member's header");
    if (format() != ARCHIVE_FORMAT_TAR) return {};
    constexpr Offset kTarBlock = 512;
    const std::string_view last =
        GPUPROBE_TRY(source_.read(consumed - kTarBlock, kTarBlock, "the archive", unpacked_));
    if (last.find_first_not_of('\0') != last.npos) return ByteSource::truncated("the archive");
    return {};
  }

  // Up to `most` bytes, and fewer only at the member's end, where libarchive verifies its checksum.
  // The view lasts until the next call.
  Result<std::string_view> unpack(Bytes most) {
    unpacked_.resize(kChunk);
    const la_ssize_t length = archive_read_data(archive_.get(), unpacked_.data(), most);
    if (length < 0) return damaged();
    return std::string_view(unpacked_.data(), length);
  }

  // `stated_size` is 0 where the format has none.
  Result<> read_member(const std::string& name, Bytes stated_size) {
    if (stated_size < 0) return damaged();
    std::string content(GPUPROBE_TRY(unpack(kRecognisedWithin)));
    const bool wanted = visitor_.wants(name, content);
    // In a compressed stream, even a member that is passed over has to be unpacked.
    const bool streamed = compressed_ || format() == ARCHIVE_FORMAT_7ZIP;
    Bytes allowed = std::max(wanted || streamed ? stated_size : 0, std::ssize(content));
    GPUPROBE_TRY(allowance_.unpack(allowed));
    if (!wanted) return {};
    Descriptor spool;
    Bytes size = std::ssize(content);
    while (true) {
      if (allowed > kLargestMember)
        return too_large("it unpacks past the limit of ", size_text(kLargestMember), " a member");
      const std::string_view piece = GPUPROBE_TRY(unpack(kChunk));
      if (piece.empty()) break;
      size += std::ssize(piece);
      if (size > allowed) GPUPROBE_TRY(allowance_.unpack(size - allowed));
      allowed = std::max(allowed, size);
      if (!spool && allowed > kLargestInMemory) {
        spool = GPUPROBE_TRY(temporary_file());
        GPUPROBE_TRY(write_all(spool.get(), std::exchange(content, {})));
      }
      if (spool) GPUPROBE_TRY(write_all(spool.get(), piece));
      if (!spool) content += piece;
    }
    if (size < stated_size) return damaged();
    spool ? visitor_.take(name, FileSource(std::move(spool), size))
          : visitor_.take(name, MemorySource(content));
    return {};
  }

  const ByteSource& source_;
  const MemberVisitor& visitor_;
  Allowance& allowance_;
  bool compressed_ = false;
  Offset position_ = 0;
  std::string packed_;
  std::string unpacked_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

bool is_archive(std::string_view name, std::string_view start) {
  // An old tar file has no signature, and a zip file may follow a script that runs it.
  constexpr std::array kExtensions{".tar", ".zip", ".whl", ".conda", ".pex", ".pyz"};
  return starts_with_any(start, {"!<arch>\n", "PK\x03\x04", "7z\xBC\xAF", "07070100"}) ||
         holds_at(start, 257, "ustar") || is_compressed(start) ||
         (!start.empty() &&
          std::ranges::any_of(kExtensions, [&](auto one) { return name.ends_with(one); }));
}

std::optional<std::string_view> unsupported_archive(std::string_view start) {
  if (start.starts_with("Rar!\x1A\x07")) return "a RAR archive";
  if (start.starts_with("hsqs")) return "a SquashFS image";
  if (holds_at(start, 32, "SIF_MAGIC")) return "an Apptainer image";
  if (start.starts_with("#!") && start.find("generated using Makeself") != start.npos)
    return "a self-extracting installer";
  return std::nullopt;
}

Result<> read_archive(std::string_view name, const ByteSource& source, const MemberVisitor& visitor,
                      Allowance& allowance) {
  return ArchiveReader(source, visitor, allowance).read(name);
}

Result<std::vector<std::string>> thin_archive_members(const ByteSource& source) {
  constexpr Offset kHeader = 60;
  std::string buffer;
  std::vector<std::string> paths;
  // The member "//" lists every path. Only the symbol table can come before it.
  for (Offset at = 8; at < source.size() && paths.empty();) {
    const std::string header(GPUPROBE_TRY(source.read(at, kHeader, "a member's header", buffer)));
    const Result<Count> size = parse_count(trim(std::string_view(header).substr(48, 10)));
    if (!size || *size > 64 * kMiB) return invalid("damaged thin archive");
    if (header.starts_with("//")) {
      for (const std::string_view line :
           split(GPUPROBE_TRY(source.read(at + kHeader, *size, "its names", buffer)), '\n')) {
        if (line.ends_with('/')) paths.emplace_back(line.substr(0, line.size() - 1));
      }
    }
    at += kHeader + round_up(*size, 2);
  }
  return paths;
}

}  // namespace gpuprobe
