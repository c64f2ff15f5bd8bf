#include "io/package_records.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// With its final slash. A folder's own final slash is passed over.
std::string folder_above(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(0, path.rfind('/') + 1));
}

bool is_pip_record(std::string_view path) {
  constexpr std::array kEndings{".dist-info/METADATA",      ".dist-info/RECORD",
                                ".dist-info/top_level.txt", ".dist-info/direct_url.json",
                                ".egg-info/PKG-INFO",       ".egg-info/top_level.txt"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return path.ends_with(ending); });
}

bool is_conda_index(std::string_view path) {
  return path == "info/index.json" || path.ends_with(".tar.zst/info/index.json") ||
         path.ends_with(".tar.bz2/info/index.json");
}

bool is_conda_record(std::string_view path) {
  return is_conda_index(path) ||
         (path.ends_with(".json") && folder_above(path).ends_with("conda-meta/"));
}

// Spelled as pip compares names.
std::string normal_name(std::string_view name) {
  std::string normal = lower(name);
  std::ranges::replace(normal, '_', '-');
  return normal;
}

// The first field of a line of CSV.
std::string_view path_in_record(std::string_view line) {
  if (line.starts_with('"')) return line.substr(1, line.find("\",", 1) - 1);
  return line.substr(0, line.find(','));
}

std::string joined_path(std::string root, std::string_view path) {
  for (; path.starts_with("../"); path.remove_prefix(3)) root = folder_above(root);
  return root.append(path);
}

}  // namespace

bool PackageRecords::is_record(std::string_view path) {
  // An image's manifest is at the top of its archive.
  return is_pip_record(path) || is_conda_record(path) || path == "manifest.json" ||
         last_part(path).starts_with(".wh.");
}

Result<> PackageRecords::add(const std::string& path, std::string content) {
  if (is_pip_record(path)) return add_pip(path, std::move(content));
  if (is_conda_record(path)) return add_conda(path, content);
  const std::string_view name = last_part(path);
  if (name.starts_with(".wh.")) {
    // The second kind hides all that lower layers have in its folder.
    const std::string folder = folder_above(path);
    deleted_.insert(name == ".wh..wh..opq" ? folder.substr(0, folder.size() - 1)
                                           : cat(folder, name.substr(4)));
    return {};
  }
  // Other things have a manifest.json too, so one that does not parse is no error.
  std::vector<std::string> layers;
  Count images = 0;
  const Result<> read = walk_json(content, [&](std::string_view key, auto value) {
    if (key == "/Layers" && value) layers.push_back(cat(folder_above(path), *value, '/'));
    if (key == "/Config") ++images;
  });
  // In an archive of several images, one's layers do not cover another's.
  if (read && images <= 1 && !layers.empty()) layers_ = std::move(layers);
  return {};
}

Result<> PackageRecords::add_pip(const std::string& path, std::string content) {
  const std::string folder = folder_above(path);
  const auto [place, added] = pip_.try_emplace(folder);
  Listed& package = place->second;
  if (added) {
    // "flash_attn-2.8.3.dist-info/" serves until the metadata is read.
    std::string_view name = std::string_view(folder).substr(0, folder.rfind('.'));
    const std::vector<std::string_view> parts = split(last_part(name), '-');
    package.id = {normal_name(parts.empty() ? "" : parts[0]),
                  std::string(parts.size() > 1 ? parts[1] : ""), Installer::kPip};
    package.root = folder_above(folder);
    package.packed = package.root.ends_with(".whl/");
  }
  const std::string_view name = last_part(path);
  if (name == "RECORD") {
    package.files = std::move(content);
  } else if (name == "top_level.txt") {
    package.top_level = std::move(content);
  } else if (name == "direct_url.json") {
    return walk_json(content, [&](std::string_view key, auto value) {
      if (key == "/dir_info/editable") package.editable = value == "true";
    });
  } else {
    std::string_view text = content;
    for (std::string_view line = take_line(text); !line.empty(); line = take_line(text)) {
      if (line.starts_with("Name:")) package.id.name = trim(line.substr(5));
      if (line.starts_with("Version:")) package.id.version = trim(line.substr(8));
    }
  }
  return {};
}

Result<> PackageRecords::add_conda(const std::string& path, std::string_view content) {
  Listed package{.id = {.installer = Installer::kConda},
                 .root = folder_above(folder_above(path)),
                 .packed = is_conda_index(path)};
  // A .conda file keeps its index and its files in two archives.
  if (package.root.ends_with(".tar.zst/")) package.root = folder_above(package.root);
  GPUPROBE_TRY(walk_json(content, [&](std::string_view key, auto value) {
    if (!value) return;
    if (key == "/files") package.files.append(*value).push_back('\n');
    if (key == "/name") package.id.name = *value;
    if (key == "/version") package.id.version = *value;
  }));
  if (!package.id.name.empty()) conda_[path] = std::move(package);
  return {};
}

std::map<std::string, PackageName> PackageRecords::owners(
    const std::set<std::string>& files) const {
  std::map<std::string, PackageName> found;
  std::set<std::string_view> names;
  for (const std::string& file : files) names.insert(last_part(file));
  const auto claim_under = [&](const std::string& start, const Listed& package) {
    for (auto file = files.lower_bound(start); file != files.end() && file->starts_with(start);
         ++file)
      found.try_emplace(*file, package.id);
  };
  // A package that conda installed has pip's records too, and must be replaced with conda.
  for (const auto* packages : {&conda_, &pip_}) {
    for (const auto& [record, package] : *packages) {
      if (package.packed) claim_under(package.root, package);
      for (std::string_view text = package.files; !text.empty();) {
        const std::string_view line = take_line(text);
        const std::string_view listed = packages == &pip_ ? path_in_record(line) : line;
        if (!names.contains(last_part(listed))) continue;
        const std::string path = joined_path(package.root, listed);
        if (files.contains(path)) found.try_emplace(path, package.id);
      }
    }
  }
  // Debian's packages and those of `setup.py install` have no list of files.
  for (const auto& [record, package] : pip_) {
    if (!package.files.empty()) continue;
    std::string own_name = normal_name(package.id.name);
    std::ranges::replace(own_name, '-', '_');
    for (std::string_view text = package.top_level.empty() ? own_name : package.top_level;
         !text.empty();) {
      const std::string_view name = take_line(text);
      if (name.empty()) continue;
      for (const char end : {'/', '.'}) claim_under(cat(package.root, name, end), package);
    }
  }
  return found;
}

bool PackageRecords::is_replaced(const std::string& path,
                                 const std::set<std::string>& files) const {
  // An image may use one layer twice, and then the last use counts.
  const auto own = std::find_if(layers_.rbegin(), layers_.rend(),
                                [&](const std::string& layer) { return path.starts_with(layer); });
  if (own == layers_.rend()) return false;
  return std::any_of(own.base(), layers_.end(), [&](const std::string& layer) {
    std::string later = layer + path.substr(own->size());
    if (files.contains(later)) return true;
    for (; later.size() >= layer.size(); later.resize(later.rfind('/'))) {
      if (deleted_.contains(later)) return true;
    }
    return false;
  });
}

std::vector<std::string> PackageRecords::editable() const {
  std::vector<std::string> names;
  for (const auto& [record, package] : pip_) {
    if (package.editable) names.push_back(package.id.name);
  }
  return names;
}

bool PackageRecords::has(std::string_view name) const {
  return std::ranges::any_of(pip_,
                             [&](auto& one) { return normal_name(one.second.id.name) == name; });
}

}  // namespace gpuprobe
