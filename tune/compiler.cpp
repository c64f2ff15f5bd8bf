#include "tune/compiler.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

std::string redefinition_mark(const std::string& name) {
  return cat("gpuprobe: ", name, " is redefined");
}

// A #define in the source, or in a header, would silently replace the candidate's value.
std::string with_values(const std::string& source, const Values& values) {
  std::string before;
  std::string after;
  for (const auto& [name, value] : values) {
    before += cat("#define ", name, ' ', value, '\n');
    after += cat("\n#ifdef ", name, "\nstatic_assert((", name, ") == ", value, ", \"",
                 redefinition_mark(name), "\");\n#endif\n");
  }
  return cat(before, "#line 1\n", source, after);
}

std::vector<std::string> options_for(const TuneJob& job, ComputeCapability gpu) {
  std::vector<std::string> options = job.compiler_options;
  const auto names_target = [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(options, names_target)) options.push_back(cat("-arch=sm_", gpu.sm()));
  options.push_back("-I" + job.source.substr(0, job.source.rfind('/') + 1));
  return options;
}

std::string first_complaint(std::string_view whole) {
  for (std::string_view log = whole; !log.empty();) {
    const std::string_view line = take_line(log);
    if (line.find("error") != line.npos) return std::string(trim(line));
  }
  return quoted(whole);
}

}  // namespace

std::vector<std::string> toolkit_folders(std::initializer_list<std::string_view> parts) {
  std::vector<std::string> folders;
  const auto add = [&](std::string_view root) {
    for (const std::string_view part : parts) folders.push_back(cat(root, part));
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable)) add(*root);
  }
  folders.emplace_back();
  add("/usr/local/cuda");
  return folders;
}

Result<CompiledKernel> Compiler::compile(const Values& values) {
  const Input input{job_, with_values(source_, values), options_for(job_, gpu_), gpu_};
  std::optional<std::string> log;
  std::vector<std::string> absent;
  for (const auto compiler : {compile_with_nvrtc, compile_with_nvcc}) {
    if (chosen_ != nullptr && chosen_ != compiler) continue;
    Result<CompiledKernel> kernel = compiler(input);
    if (kernel) {
      chosen_ = compiler;
      return kernel;
    }
    if (kernel.error().kind == ErrorKind::kInvalid) {
      log = kernel.error().message;
    } else {
      absent.push_back(kernel.error().message);
    }
  }
  if (!log)
    return unavailable(join(absent, "; "), ". Set CUDA_HOME to a toolkit, or tune a kernel.file");
  for (const auto& [name, value] : values) {
    if (log->find(redefinition_mark(name)) == std::string::npos) continue;
    return unavailable(job_.source, " or one of its headers has its own #define of ", name,
                       ", which replaces the tuned value. Put it between #ifndef ", name,
                       " and #endif");
  }
  return invalid(first_complaint(*log), absent.empty() ? "" : cat(" (", absent[0], ')'));
}

}  // namespace gpuprobe
