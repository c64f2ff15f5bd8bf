#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <span>

namespace gpuprobe {

struct FolderListing {
  struct File {
    std::string path;
    Bytes size = 0;
  };
  // Sorted by path within each folder.
  std::vector<File> files;
  // Links that lead out of the folder: to another folder, or to a file by an absolute path. In the
  // root of a container image, they would lead into the host.
  std::vector<std::string> links_out;
  // The folders that could not be listed.
  std::vector<Error> errors;
};

bool is_folder(const std::string& path);
// Whether `path` exists in `folder` at any depth, once every link in both is followed.
bool lies_in(const std::string& folder, const std::string& path);

// Is given a path within the folder, which ends in a slash if it is a folder's.
using PathFilter = std::function<bool(std::string_view path)>;

// The regular files at any depth, each once however many links lead to it, and none of those in
// `except`. It opens no file, and follows no link to a folder, which could lead anywhere.
// With `passes_over`, a file is listed under its own name rather than a link's.
Result<FolderListing> list_folder(const std::string& path, std::span<const std::string> except,
                                  std::size_t most_entries, const PathFilter& passes_over = {});

}  // namespace gpuprobe
