#pragma once

#include "tune/job.hpp"

namespace gpuprobe {

struct CompiledKernel {
  std::string cubin;
  std::string mangled_name;
};

// Compiles a job's source with each parameter defined as a macro: by NVRTC, which is quicker, or by
// nvcc where NVRTC cannot, as when the source includes host headers. Not thread-safe.
class Compiler {
 public:
  // The job must outlive this.
  Compiler(const TuneJob& job, std::string source, ComputeCapability gpu)
      : job_(job), source_(std::move(source)), gpu_(gpu) {}

  // An error of kind kInvalid is the compiler's complaint. Any other means that tuning cannot go
  // on.
  Result<CompiledKernel> compile(const Values& values);

  // What both compilers are given.
  struct Input {
    const TuneJob& job;
    std::string source;
    std::vector<std::string> options;
    ComputeCapability gpu;
  };

 private:
  const TuneJob& job_;
  std::string source_;
  ComputeCapability gpu_;
  // The one that has compiled a candidate.
  Result<CompiledKernel> (*chosen_)(const Input&) = nullptr;
};

// An error of kind kInvalid holds the compiler's whole log.
Result<CompiledKernel> compile_with_nvrtc(const Compiler::Input& input);
Result<CompiledKernel> compile_with_nvcc(const Compiler::Input& input);

// The folders in CUDA_HOME and CUDA_PATH with each of `parts` added, then "" for the system's own
// search, then the same in /usr/local/cuda.
std::vector<std::string> toolkit_folders(std::initializer_list<std::string_view> parts);

}  // namespace gpuprobe
