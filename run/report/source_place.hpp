#pragma once

#include <functional>
#include <string>

// Finds the line of the user's own code, such as "train.py:41", among the frames of a call.
namespace gpuprobe {

// Whether a file in a Python traceback is the user's own: not an installed package, the standard
// library, or code that a compiler wrote.
bool is_users_python(std::string_view file);

// The innermost such line of the tracebacks in a program's output, or empty.
std::string place_in_traceback(std::string_view output);

// The same for what `addr2line -fiC` prints. Without line information it is a function's name.
// `is_kernel` tells the host function that nvcc writes for each kernel.
std::string place_in_addr2line(std::string_view output,
                               const std::function<bool(std::string_view function)>& is_kernel);

std::string without_working_folder(std::string place);

}  // namespace gpuprobe
