#pragma once

#include <gpuprobe/types/check.hpp>

#include "arguments/options.hpp"

namespace gpuprobe {

// The options that describe one launch.
class LaunchOptions {
 public:
  void declare(Options& options);
  bool given() const;
  Launch launch(std::string kernel) const;

 private:
  Launch launch_;
  std::optional<Bytes> shared_;
  bool opts_into_shared_ = false;
};

// The options that describe a kernel when there is no file.
class KernelOptions {
 public:
  void declare(Options& options);
  bool given() const { return registers_ || static_shared_ || stack_ || launch_bounds_; }
  // Registers that are not given are unknown; static shared memory and the stack are 0.
  Kernel kernel(std::string name = "kernel") const;
  // The same, with static shared memory absent unless it was given.
  Kernel as_given() const;

 private:
  std::optional<Registers> registers_;
  std::optional<Bytes> static_shared_;
  std::optional<Bytes> stack_;
  std::optional<Threads> launch_bounds_;
};

}  // namespace gpuprobe
