// Looks a spec up and applies it, through the driver API: lookup_program CUBIN KERNEL SPEC [c]
#include <cuda.h>
#include <gpuprobe/lookup.h>

#include <cstdio>
#include <gpuprobe/lookup.hpp>

namespace {

std::string through_cpp(const char* name, CUfunction function) {
  const auto values = gpuprobe::lookup_in_context(name);
  if (!values) return values.error().message;
  if (const auto applied = values->apply(function); !applied) return applied.error().message;
  return "L=" + std::to_string(values->at("L")) + " G=" + std::to_string(values->at("G"));
}

std::string through_c(const char* name, CUfunction function) {
  gpuprobe_values* values = nullptr;
  const gpuprobe_function kernel{function};
  gpuprobe_launch launch{};
  int64_t g = 0;
  const bool failed =
      gpuprobe_lookup(name, -1, &values) || gpuprobe_values_apply(values, &kernel) ||
      gpuprobe_values_launch(values, &launch) || gpuprobe_values_get(values, "G", &g);
  gpuprobe_values_release(values);
  if (failed) return gpuprobe_last_error();
  return "L=" + std::to_string(launch.shared / 12) + " G=" + std::to_string(g);
}

}  // namespace

int main(int count, char** arguments) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  if (count < 4 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, arguments[1]) || cuModuleGetFunction(&function, module, arguments[2])) {
    return 2;
  }
  const std::string outcome = (count > 4 ? through_c : through_cpp)(arguments[3], function);
  int opt_in = 0;
  cuFuncGetAttribute(&opt_in, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
  std::printf("%s; opt-in %d", outcome.c_str(), opt_in);
}
