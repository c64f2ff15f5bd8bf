#include "io/source_hash.hpp"

#include <filesystem>
#include <set>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

using SourcePath = std::filesystem::path;

std::vector<SourcePath> include_folders(const SourcePath& base,
                                        std::span<const std::string> options) {
  std::vector<SourcePath> folders;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const std::string_view flag : {"-I", "--include-path"}) {
      if (!options[i].starts_with(flag)) continue;
      std::string_view value = std::string_view(options[i]).substr(flag.size());
      if (value.empty() && i + 1 < options.size()) value = options[i + 1];
      folders.push_back(base / trim(value.substr(value.starts_with('=') ? 1 : 0)));
    }
  }
  return folders;
}

// The header that a line includes, or nothing. #if is not followed, so too many may be found.
std::string_view included_by(std::string_view line) {
  for (const std::string_view word : {"#", "include"}) {
    line = trim(line);
    if (!line.starts_with(word)) return {};
    line.remove_prefix(word.size());
  }
  line = trim(line);
  if (!line.starts_with('"') && !line.starts_with('<')) return {};
  return line.substr(1, line.find_first_of("\">", 1) - 1);
}

// Devices and pipes are left out, since reading one might never end.
std::optional<SourcePath> regular_file(const SourcePath& path) {
  std::error_code failed;
  if (!std::filesystem::is_regular_file(path, failed)) return std::nullopt;
  return std::filesystem::canonical(path, failed);
}

}  // namespace

std::optional<std::string> hash_of_source(const std::string& folder, const std::string& source,
                                          std::span<const std::string> options) {
  constexpr Bytes kLargestFile = 16 * kMiB;
  constexpr std::size_t kMostFiles = 10'000;
  const SourcePath named = SourcePath(folder) / source;
  const std::optional<SourcePath> first = regular_file(named);
  if (!first) return std::nullopt;
  // The first is for the folder of the file that is being read.
  std::vector<SourcePath> folders{SourcePath(), named.parent_path()};
  for (SourcePath& more : include_folders(folder, options)) folders.push_back(std::move(more));

  std::string hashes = join(options, "\n");
  std::vector<SourcePath> files{*first};
  std::set<SourcePath> seen{*first};
  for (std::size_t next = 0; next < files.size() && next < kMostFiles; ++next) {
    Result<std::string> text = read_file(files[next], kLargestFile);
    if (!text && next == 0) return std::nullopt;
    if (!text) continue;
    // A checkout may change the line ends.
    std::erase(*text, '\r');
    hashes += hash_of(*text);
    folders[0] = files[next].parent_path();
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::string_view rest = *text;
    if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    while (!rest.empty()) {
      const std::string_view header = included_by(take_line(rest));
      if (header.empty()) continue;
      for (const SourcePath& place : folders) {
        const std::optional<SourcePath> found = regular_file(place / header);
        if (found && seen.insert(*found).second) files.push_back(*found);
      }
    }
  }
  return hash_of(hashes);
}

}  // namespace gpuprobe
