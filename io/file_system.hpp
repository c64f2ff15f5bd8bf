#pragma once

#include <optional>
#include <string>

// What gpuprobe must know of a folder that several hosts have mounted, such as a home on NFS.
namespace gpuprobe {

enum class Sharing {
  kOneHost,
  // Other hosts may use it, and they see this host's file locks.
  kWithLocks,
  // Other hosts may use it, and may not see this host's file locks.
  kWithoutLocks
};

// Of the file system that holds `path`, or would hold it once it is created.
Sharing sharing_of(const std::string& path);

// Makes the kernel ask the server about a file, in place of its cache. For a folder, that also
// drops what the kernel remembers of the names in it.
void revalidate(const std::string& path);

// Changes whenever the file is written or replaced. It is absent if there is no file.
std::optional<std::string> file_version(const std::string& path);

// The host's name, or a short form of a long one. It is safe as a file's name.
std::string host_label();

std::string host_name();

}  // namespace gpuprobe
