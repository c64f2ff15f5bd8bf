#pragma once

#include <functional>

#include "core/kernel/allowance.hpp"
#include "core/kernel/byte_source.hpp"

namespace gpuprobe {

// Whether read_archive is the reader for a file with this name and these first bytes: a static
// library, zip, tar, cpio, 7z or RPM, or any compressed file. Wheels, conda and Debian packages and
// saved container images are made of these.
bool is_archive(std::string_view name, std::string_view start);

// What kind of archive this is, if it is one that read_archive cannot open.
std::optional<std::string_view> unsupported_archive(std::string_view start);

struct MemberVisitor {
  // Whether to unpack a member, by its name and first bytes.
  std::function<bool(std::string_view name, std::string_view start)> wants;
  std::function<void(std::string_view name, const ByteSource& member)> take;
  // Told how much of the archive has been read, from 0 to 1.
  std::function<void(double)> progress;
};

// Visits the regular files. A compressed file that is no archive has one member, which is `name`
// without its extension. Large members go through a temporary file, so that memory stays bounded.
// Once the visitor has spent the allowance, and so has an error to report, the rest is passed over.
Result<> read_archive(std::string_view name, const ByteSource& source, const MemberVisitor& visitor,
                      Allowance& allowance);

// A thin archive holds only the paths of its objects, which libarchive does not read.
inline bool is_thin_archive(std::string_view start) { return start.starts_with("!<thin>\n"); }
// As written: absolute, or relative to the archive's folder.
Result<std::vector<std::string>> thin_archive_members(const ByteSource& source);

}  // namespace gpuprobe
