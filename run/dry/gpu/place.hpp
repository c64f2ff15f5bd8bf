#pragma once

#include <string>

namespace gpuprobe::dry {

// Where the program made the call that this thread is in: "train.py:41" or "app.cu:17". Without
// line information it is a function's name, and it may be empty. It takes milliseconds.
std::string place_of_call();

// The same for a Python process, or empty.
std::string python_place();

}  // namespace gpuprobe::dry
