#pragma once

#include <gpuprobe/result.hpp>
#include <map>
#include <set>

#include "core/kernel/package.hpp"

namespace gpuprobe {

// What pip, conda and container images record about files. A path here is a file's whole place,
// with a slash after each archive that holds it.
class PackageRecords {
 public:
  // By its name, whether add() has a use for a file.
  static bool is_record(std::string_view path);
  // Whether a record shows that packages or an image are there.
  bool any() const { return !pip_.empty() || !conda_.empty() || !layers_.empty(); }

  Result<> add(const std::string& path, std::string content);

  // The packages that own these files. A file that none claims is left out.
  std::map<std::string, PackageName> owners(const std::set<std::string>& files) const;
  // Whether a later layer of its image deletes the file, or has another of `files` in its place.
  bool is_replaced(const std::string& path, const std::set<std::string>& files) const;
  // Packages whose code stays in their source folder.
  std::vector<std::string> editable() const;
  bool has(std::string_view name) const;

 private:
  struct Listed {
    PackageName id;
    // What the paths are relative to, with its final slash.
    std::string root;
    // A path on each line.
    std::string files;
    // The names that Python imports, one on each line.
    std::string top_level;
    bool editable = false;
    // It is not installed yet, and owns everything under `root`.
    bool packed = false;
  };

  Result<> add_pip(const std::string& path, std::string content);
  Result<> add_conda(const std::string& path, std::string_view content);

  // By their records' paths.
  std::map<std::string, Listed> pip_, conda_;
  // An image's layers, the lowest first, each with its final slash.
  std::vector<std::string> layers_;
  std::set<std::string> deleted_;
};

}  // namespace gpuprobe
