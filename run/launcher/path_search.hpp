#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace gpuprobe {

// Each distinct program of this name, in the order of `folders`, which is written like PATH.
std::vector<std::filesystem::path> find_programs(std::string_view name, std::string_view folders);

}  // namespace gpuprobe
