#pragma once

#include <span>

#include "run/dry/gpu/call.hpp"

// cuBLAS, cuDNN and NVIDIA's other libraries compute nothing in a dry run. Their headers are not at
// hand when gpuprobe is built, so a call is matched by its name, and its arguments by position.
namespace gpuprobe::dry {

// A call's arguments in order, leaving out any float or double that is passed by value. Past the
// last, they are whatever the stack holds.
struct Words {
  std::array<std::uint64_t, 32> words;

  template <class T>
  T& output(std::size_t position) const {
    return required(reinterpret_cast<T*>(words[position]));
  }
  int integer(std::size_t position) const { return static_cast<int>(words[position]); }
};

struct LibraryCall {
  // Patterns as the shell has them, with a space between them.
  std::string_view names;
  // `position` is the row's own.
  void (*answer)(const Words& arguments, std::size_t position);
  std::size_t position = 0;
};

// Points the route at the first row that has its name. Returns false if none has.
bool route_library_call(Route& route);

// Answers that several libraries share. Each sets the output at `position`.
void give_handle(const Words& arguments, std::size_t position);
void give_no_bytes(const Words& arguments, std::size_t position);
// Neither has outputs on the host. `compute` stands for kernels.
void accept(const Words& arguments, std::size_t = 0);
void compute(const Words& arguments, std::size_t = 0);

std::span<const LibraryCall> cudnn_calls();

}  // namespace gpuprobe::dry
