#pragma once

#include "io/file.hpp"

namespace gpuprobe {

// As read_text, but unpacks a file whose name ends in .gz. The limit is on the text.
Result<std::string> read_text_or_gzip(const std::string& path, Bytes limit);

}  // namespace gpuprobe
