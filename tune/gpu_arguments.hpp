#pragma once

#include "core/spec/compiled.hpp"
#include "cuda/driver.hpp"
#include "tune/job.hpp"

namespace gpuprobe {

// A job's arguments on the GPU of this thread's context. The memory goes with the context.
class GpuArguments {
 public:
  // Both must outlive this.
  GpuArguments(const TuneJob& job, const CompiledSpec& spec);

  // Gives every array its first content again, and returns the bytes to pass for each parameter.
  Result<std::vector<std::string>> reset(const Point& point);

  // Keeps the present outputs as the right ones, except those that have an expected file.
  Result<> keep_outputs();
  // The first way in which the present outputs are wrong.
  Result<std::optional<std::string>> compare_outputs();

 private:
  struct Array {
    CUdeviceptr address = 0;
    std::string content;
    std::optional<std::string> expected;
  };

  Result<std::int64_t> evaluate(const std::string& text, const Point& point) const;
  Result<> reset_array(const KernelArgument& argument, Count count);
  Result<std::string> download(const Array& array) const;

  const TuneJob& job_;
  const CompiledSpec& spec_;
  std::map<std::string, Array> arrays_;
};

}  // namespace gpuprobe
