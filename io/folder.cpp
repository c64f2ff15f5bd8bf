#include "io/folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <tuple>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

Result<std::vector<std::string>> names_in(const std::string& folder, std::string_view within,
                                          const PathFilter& passes_over) {
  const std::unique_ptr<DIR, int (*)(DIR*)> handle(opendir(folder.c_str()), closedir);
  if (!handle) return system_error(folder);
  std::vector<std::string> names;
  errno = 0;
  while (const dirent* entry = readdir(handle.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || name == ".git") continue;
    // Most of an environment is Python and headers, which need not even be looked up.
    const bool known = entry->d_type != DT_UNKNOWN;
    if (passes_over && known &&
        passes_over(cat(within, '/', name, entry->d_type == DT_DIR ? "/" : "")))
      continue;
    names.emplace_back(name);
  }
  if (errno != 0) return system_error(folder);
  std::sort(names.begin(), names.end());
  return names;
}

namespace fs = std::filesystem;

bool starts_with_path(const fs::path& path, const fs::path& start) {
  const fs::path rest = path.lexically_relative(start);
  return !rest.empty() && *rest.begin() != "..";
}

enum class Link {
  // It stays in the folder, or leaves it by a relative path.
  kFollow,
  // What it means is listed under its own name, or holds no code.
  kSkip,
  kOut,
};

Link classify_link(const fs::path& root, const fs::path& link) {
  std::error_code ignored;
  const fs::path real_root = fs::canonical(root, ignored);
  const fs::path real = fs::canonical(link, ignored);
  if (starts_with_path(real, real_root)) return Link::kFollow;
  for (const char* system : {"/proc", "/sys", "/dev", "/run"}) {
    if (starts_with_path(real, system)) return Link::kSkip;
  }
  const fs::path target = fs::read_symlink(link, ignored);
  // An absolute link in the root of an image means a path in that root.
  const fs::path meant =
      (target.is_absolute() ? real_root / target.relative_path()
                            : fs::canonical(link.parent_path(), ignored) / target)
          .lexically_normal();
  if (!starts_with_path(meant, real_root)) return Link::kFollow;
  return fs::exists(fs::symlink_status(meant, ignored)) ? Link::kSkip : Link::kOut;
}

}  // namespace

bool lies_in(const std::string& folder, const std::string& path) {
  std::error_code ignored;
  return starts_with_path(fs::canonical(path, ignored), fs::canonical(folder, ignored));
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<FolderListing> list_folder(const std::string& path, std::span<const std::string> except,
                                  std::size_t most_entries, const PathFilter& passes_over) {
  std::set<std::pair<dev_t, ino_t>> seen;
  struct stat status {};
  for (const std::string& file : except) {
    if (stat(file.c_str(), &status) == 0) seen.emplace(status.st_dev, status.st_ino);
  }
  FolderListing listing;
  std::vector<std::string> folders{path};
  std::size_t entries = 0;
  const auto add_file = [&](std::string file, const struct stat& found, Link link) {
    if (!seen.emplace(found.st_dev, found.st_ino).second) return;
    link == Link::kOut ? listing.links_out.push_back(std::move(file))
                       : listing.files.push_back({std::move(file), found.st_size});
  };
  std::vector<std::tuple<std::string, struct stat, Link>> later;
  for (std::size_t next = 0; next < folders.size(); ++next) {
    const std::string folder = folders[next];
    const Result<std::vector<std::string>> names =
        names_in(folder, std::string_view(folder).substr(path.size()), passes_over);
    if (!names) {
      listing.errors.push_back(names.error());
      continue;
    }
    entries += names->size();
    if (entries > most_entries)
      return too_large(path, ": over the limit of ", most_entries, " files");
    for (const std::string& name : *names) {
      std::string child = cat(folder, folder.ends_with('/') ? "" : "/", name);
      if (lstat(child.c_str(), &status) != 0) {
        if (errno != ENOENT) listing.errors.push_back(system_error(child));
        continue;
      }
      if (S_ISDIR(status.st_mode)) {
        folders.push_back(std::move(child));
        continue;
      }
      const bool is_link = S_ISLNK(status.st_mode);
      if (is_link && stat(child.c_str(), &status) != 0) continue;
      const Link link = is_link ? classify_link(path, child) : Link::kFollow;
      if (link == Link::kSkip) continue;
      if (S_ISDIR(status.st_mode) && !lies_in(path, child)) {
        listing.links_out.push_back(std::move(child));
      } else if (S_ISREG(status.st_mode) && is_link && passes_over) {
        later.emplace_back(std::move(child), status, link);
      } else if (S_ISREG(status.st_mode)) {
        add_file(std::move(child), status, link);
      }
    }
  }
  for (auto& [file, found, link] : later) add_file(std::move(file), found, link);
  return listing;
}

}  // namespace gpuprobe
