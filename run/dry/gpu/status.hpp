#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <cstdio>
#include <string>

// A stand-in fails by throwing. The entry point catches that, and returns the code to the program.
namespace gpuprobe::dry {

// The driver and the runtime number their errors alike, so the runtime's names serve both.
struct Failure {
  cudaError_t code;
};

// The call is valid, but the dry run cannot tell what it would do.
struct NotModelled {
  // What about the call, such as "with a conditional node". Empty for the call as a whole.
  std::string detail;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

// What a pointer argument points to, which must not be null.
template <class T>
T& required(T* argument) {
  require(argument != nullptr);
  return *argument;
}

// For an output that the program may leave out.
template <class T, class Value>
void give(T* output, const Value& value) {
  if (output != nullptr) *output = value;
}

inline void give_text(const std::string& text, char* output, int size) {
  require(output != nullptr && size > 0);
  std::snprintf(output, size, "%s", text.c_str());
}

// By its name in the runtime, such as "cudaErrorInvalidValue".
cudaError_t error_named(std::string_view name);
const char* runtime_error_name(int code);
// Null for a code that the driver does not have.
const char* driver_error_name(int code);
const char* error_message(int code);

}  // namespace gpuprobe::dry
