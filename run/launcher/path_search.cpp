#include "run/launcher/path_search.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuprobe {

std::vector<std::filesystem::path> find_programs(std::string_view name, std::string_view folders) {
  std::vector<std::filesystem::path> programs;
  std::error_code ignored;
  for (const std::string_view folder : split(folders, ':')) {
    const std::filesystem::path file =
        std::filesystem::absolute(std::filesystem::path(folder) / name, ignored);
    const auto is_same = [&](const std::filesystem::path& known) {
      return std::filesystem::equivalent(known, file, ignored);
    };
    if (std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0 &&
        std::ranges::none_of(programs, is_same)) {
      programs.push_back(file);
    }
  }
  return programs;
}

}  // namespace gpuprobe
