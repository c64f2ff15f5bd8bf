#pragma once

#include "tune/job.hpp"

namespace gpuprobe {

struct CompiledKernel {
  std::string cubin;
  std::string mangled_name;
};

// Compiles the job's source with each parameter defined as a macro. NVRTC is loaded on first use.
// An error of kind kInvalid is the compiler's complaint; any other means that nothing can compile.
Result<CompiledKernel> compile_kernel(const TuneJob& job, const std::string& source,
                                      const Values& values, ComputeCapability capability);

}  // namespace gpuprobe
