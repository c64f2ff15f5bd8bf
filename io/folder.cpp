#include "io/folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostEntries = 5'000'000;

Result<std::vector<std::string>> names_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> handle(opendir(folder.c_str()), closedir);
  if (!handle) return system_error(folder);
  std::vector<std::string> names;
  errno = 0;
  while (const dirent* entry = readdir(handle.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && name != ".git") names.emplace_back(name);
  }
  if (errno != 0) return system_error(folder);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<FolderListing> list_folder(const std::string& path, std::span<const std::string> except) {
  std::set<std::pair<dev_t, ino_t>> seen;
  struct stat status {};
  for (const std::string& file : except) {
    if (stat(file.c_str(), &status) == 0) seen.emplace(status.st_dev, status.st_ino);
  }
  FolderListing listing;
  std::vector<std::string> folders{path};
  std::size_t entries = 0;
  for (std::size_t next = 0; next < folders.size(); ++next) {
    const std::string folder = folders[next];
    const Result<std::vector<std::string>> names = names_in(folder);
    if (!names) {
      listing.errors.push_back(names.error());
      continue;
    }
    entries += names->size();
    if (entries > kMostEntries)
      return too_large(path, ": over the limit of ", kMostEntries, " files");
    for (const std::string& name : *names) {
      std::string child = cat(folder, folder.ends_with('/') ? "" : "/", name);
      if (lstat(child.c_str(), &status) != 0) {
        if (errno != ENOENT) listing.errors.push_back(system_error(child));
      } else if (S_ISDIR(status.st_mode)) {
        folders.push_back(std::move(child));
      } else if ((!S_ISLNK(status.st_mode) || stat(child.c_str(), &status) == 0) &&
                 S_ISREG(status.st_mode) && seen.emplace(status.st_dev, status.st_ino).second) {
        listing.files.push_back({std::move(child), status.st_size});
      }
    }
  }
  return listing;
}

}  // namespace gpuprobe
