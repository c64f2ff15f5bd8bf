#include "io/file_system.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

struct NetworkFileSystem {
  // As statfs() gives it.
  std::uint32_t type;
  Sharing sharing;
};

constexpr NetworkFileSystem kNetworkFileSystems[] = {
    {0x00006969, Sharing::kWithLocks},     // NFS
    {0xFF534D42, Sharing::kWithLocks},     // CIFS
    {0xFE534D42, Sharing::kWithLocks},     // SMB 2
    {0x0BD00BD0, Sharing::kWithLocks},     // Lustre
    {0x47504653, Sharing::kWithLocks},     // GPFS
    {0x00C36400, Sharing::kWithLocks},     // Ceph
    {0xAAD7AAEA, Sharing::kWithLocks},     // PanFS
    {0x18031977, Sharing::kWithLocks},     // Weka
    {0x01161970, Sharing::kWithLocks},     // GFS2
    {0x7461636F, Sharing::kWithLocks},     // OCFS2
    {0x19830326, Sharing::kWithoutLocks},  // BeeGFS
    {0x5346414F, Sharing::kWithoutLocks},  // OpenAFS
    {0x6B414653, Sharing::kWithoutLocks},  // The kernel's AFS
    {0x65735546, Sharing::kWithoutLocks},  // FUSE, such as sshfs
};
constexpr std::string_view kLocalFuseTypes[] = {"fuseblk", "fuse.fuse-overlayfs"};
constexpr const char* kOptionsForLocalLocks[] = {"nolock",     "local_lock=all", "local_lock=posix",
                                                 "localflock", "localflocks",    "nobrl"};

// A mount can differ from what is usual for its type of file system.
Sharing sharing_of_mount(const std::filesystem::path& path, Sharing usual) {
  std::error_code ignored;
  const std::string real = std::filesystem::canonical(path, ignored).string() + '/';
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"),
                                                     endmntent);
  Sharing sharing = usual;
  std::size_t longest = 0;
  mntent mount{};
  std::array<char, 8192> strings;
  while (mounts && getmntent_r(mounts.get(), &mount, strings.data(), strings.size()) != nullptr) {
    const std::string folder = std::filesystem::path(mount.mnt_dir) / "";
    if (folder.size() < longest || !real.starts_with(folder)) continue;
    longest = folder.size();
    const auto has = [&](const char* option) { return hasmntopt(&mount, option) != nullptr; };
    sharing = std::ranges::any_of(kOptionsForLocalLocks, has) ? Sharing::kWithoutLocks : usual;
    if (std::ranges::count(kLocalFuseTypes, std::string_view(mount.mnt_type)) > 0)
      sharing = Sharing::kOneHost;
  }
  return sharing;
}

}  // namespace

Sharing sharing_of(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path existing = std::filesystem::absolute(path, ignored);
  struct statfs system {};
  while (statfs(existing.c_str(), &system) != 0 && existing.has_relative_path())
    existing = existing.parent_path();
  for (const auto& [type, sharing] : kNetworkFileSystems) {
    if (type == static_cast<std::uint32_t>(system.f_type))
      return sharing_of_mount(existing, sharing);
  }
  return Sharing::kOneHost;
}

void revalidate(const std::string& path) {
  struct statx ignored {};
  statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &ignored);
}

std::optional<std::string> file_version(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return cat(status.st_ino, ' ', status.st_size, ' ', status.st_mtim.tv_sec, ' ',
             status.st_mtim.tv_nsec, '\n');
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string host_label() {
  // It goes into a socket's path, which has at most 107 bytes.
  constexpr std::size_t kLongest = 20;
  std::string name = host_name();
  const std::size_t plain = std::min(name.find_first_of("./ "), name.size());
  if (plain == name.size() && plain > 0 && plain <= kLongest) return name;
  return cat(name.substr(0, std::min(plain, kLongest - 9)), '-', hash_of(name).substr(0, 8));
}

}  // namespace gpuprobe
