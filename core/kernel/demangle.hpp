#pragma once

#include <string>

namespace gpuprobe {

// "scale(float*, int)" for "_Z5scalePfi". Any other name comes back as it is.
std::string demangle(const std::string& name);

}  // namespace gpuprobe
