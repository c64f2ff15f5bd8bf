#pragma once

#include <optional>
#include <string>

namespace gpuprobe {

class Allowance;

struct ReadOptions {
  // Only the kernel with this mangled name; empty for all.
  std::string name;
  // Only the images built for this number: 90 takes sm_90, sm_90a and compute_90.
  std::optional<int> sm;
  // Fills in each cubin kernel's `traits`, which decodes its code.
  bool traits = false;
  // Fills in `pointers`, which follows every instruction of the PTX.
  bool pointers = true;
  // Fills in `demangled`.
  bool demangle = true;
  // Of the file that holds what is read. Null when that is a file by itself.
  Allowance* allowance = nullptr;
};

}  // namespace gpuprobe
