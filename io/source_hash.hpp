#pragma once

#include <optional>
#include <span>
#include <string>

namespace gpuprobe {

// A hash of a kernel's source file, its compiler options, and the headers that it includes from its
// own folder or from an -I folder. It does not depend on where the files lie. Relative paths start
// at `folder`, which is empty or ends in a slash. Absent if the source cannot be read.
std::optional<std::string> hash_of_source(const std::string& folder, const std::string& source,
                                          std::span<const std::string> options);

}  // namespace gpuprobe
