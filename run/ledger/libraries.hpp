#pragma once

#include <string>
#include <vector>

// What is loaded in this process.
namespace gpuprobe {

// The paths of the libraries whose file names start with `prefix`.
std::vector<std::string> loaded_libraries(std::string_view prefix);

// The file name of the program or library that holds the address. Empty for the heap.
std::string library_at(const void* address);

// The file name of the nearest caller on this thread's stack that is not CUDA or the guard.
std::string calling_library();

}  // namespace gpuprobe
