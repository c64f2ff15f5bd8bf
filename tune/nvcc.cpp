#include <cmath>

#include "core/base/try.hpp"
#include "tune/compiler.hpp"
#include "tune/runner.hpp"

namespace gpuprobe {
namespace {

// Taking the kernel's address instantiates a template, and the PTX then spells its mangled name.
constexpr std::string_view kAddressVariable = "gpuprobe_tuned_kernel";

Result<Child> start_nvcc(std::vector<std::string> command) {
  for (const std::string& folder : toolkit_folders({"/bin/"})) {
    command[0] = folder + "nvcc";
    if (Result<Child> child = Child::start({.command = command})) return child;
  }
  return unavailable("nvcc was not found");
}

}  // namespace

Result<CompiledKernel> compile_with_nvcc(const Compiler::Input& input) {
  ScratchFolder scratch;
  GPUPROBE_TRY(scratch.create());
  const std::string stem = scratch.path() + "/source";
  GPUPROBE_TRY(
      write_file(stem + ".cu", cat(input.source, "\n__device__ const void* ", kAddressVariable,
                                   " = (const void*)", input.job.kernel, ";\n")));
  std::vector<std::string> command{"nvcc",        stem + ".cu", "-cubin",     "-o",
                                   stem + ".out", "--keep",     "--keep-dir", scratch.path()};
  command.insert(command.end(), input.options.begin(), input.options.end());
  Child nvcc = GPUPROBE_TRY(start_nvcc(command));
  // The runner's own limit covers a compiler that hangs.
  nvcc.wait_for_end(HUGE_VAL);
  if (nvcc.failure()) {
    std::string log = nvcc.errors();
    for (std::size_t at = 0; (at = log.find(stem + ".cu")) != std::string::npos;)
      log.replace(at, stem.size() + 3, input.job.source);
    return invalid(log);
  }

  const std::string ptx = GPUPROBE_TRY(read_file(stem + ".ptx", kGiB));
  const std::string mark = cat(kAddressVariable, " = ");
  const std::size_t start = ptx.find(mark);
  if (start == std::string::npos) return unavailable("nvcc's PTX does not name the kernel");
  const std::string_view rest = std::string_view(ptx).substr(start + mark.size());
  return CompiledKernel{GPUPROBE_TRY(read_file(stem + ".out", kGiB)),
                        std::string(rest.substr(0, rest.find(';')))};
}

}  // namespace gpuprobe
