// Measures what the driver takes from a GPU's memory, for tests/fixtures/h100/memory.tsv. Nothing
// else may be using the GPU.
//
//   measure_memory < tests/gpu/memory_scenarios.txt
//
// Each line of the input is a name and its steps, and runs in a fresh context. Each step prints
// what the driver returned, the free memory after it, and cudaLimitStackSize.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Bytes = long long;
constexpr Bytes kPage = 2 << 20;

void require(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "%s: error %d\n", what, result);
  std::exit(1);
}

Bytes free_memory() {
  std::size_t free = 0, total = 0;
  cuMemGetInfo(&free, &total);
  return free;
}

Bytes stack_limit() {
  std::size_t limit = 0;
  cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE);
  return limit;
}

// The body is guarded by a parameter that is always 0, so it is compiled and never runs.
std::string ptx(const std::string& declarations, const std::string& body) {
  return ".version 7.0\n.target sm_75\n.address_size 64\n" + declarations +
         "\n.entry run(.param .u64 p) {\n.reg .u64 a, b, c;\n.reg .u32 v;\n.reg .pred q;\n"
         "ld.param.u64 a, [p];\nsetp.eq.u64 q, a, 0;\n@q ret;\n" +
         body + "\n}";
}

std::string with_stack(Bytes bytes) {
  return ptx("", ".local .align 8 .b8 s[" + std::to_string(bytes) +
                     "];\nmov.u64 b, s;\nadd.u64 c, b, a;\nst.local.u64 [c], a;\n"
                     "ld.global.u64 c, [a];\nadd.u64 c, b, c;\nld.local.u64 c, [c];\n"
                     "st.global.u64 [a], c;");
}

std::string with_globals(Bytes bytes, int count) {
  std::string variables;
  for (int i = 0; i < count; ++i) {
    variables += ".visible .global .align 8 .b8 g" + std::to_string(i) + "[" +
                 std::to_string(bytes) + "];\n";
  }
  return ptx(variables, "st.global.u64 [g0], a;");
}

std::string with_recursion(Bytes frame) {
  return ptx(
      ".func down(.param .u64 n) {\n.reg .u64 a, b, c;\n.reg .pred q;\n"
      ".local .align 8 .b8 s[" +
          std::to_string(frame) +
          "];\nld.param.u64 a, [n];\nmov.u64 b, s;\nadd.u64 c, b, a;\n"
          "st.local.u64 [c], a;\nld.global.u64 c, [a];\nsetp.eq.u64 q, c, 0;\n@q ret;\n"
          "call down, (c);\nadd.u64 c, b, c;\nld.local.u64 c, [c];\nst.global.u64 [a], c;\n}",
      "call down, (a);");
}

std::string with_printf() {
  return ptx(".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 l);",
             "call (v), vprintf, (a, a);");
}

std::string with_malloc() {
  return ptx(".extern .func (.param .b64 r) malloc(.param .b64 n);",
             "call (b), malloc, (a);\nst.global.u64 [a], b;");
}

class Scenario {
 public:
  Scenario() {
    require(cuDevicePrimaryCtxRetain(&context_, 0), "cuDevicePrimaryCtxRetain");
    require(cuCtxSetCurrent(context_), "cuCtxSetCurrent");
  }
  ~Scenario() {
    for (CUlibrary library : libraries_) cuLibraryUnload(library);
    cuDevicePrimaryCtxRelease(0);
  }

  // `measured` is what the step found out, if it searches or asks.
  CUresult run(const std::string& step, Bytes bytes, int count, Bytes& measured) {
    if (step == "context") return total_memory(measured);
    if (step == "allocate") return repeat(count, [&] { return allocate(bytes); });
    if (step == "free") return repeat(count, [&] { return free_last(); });
    if (step == "leave") return allocate(measured = (free_memory() - bytes) / kPage * kPage);
    if (step == "largest_allocation") return largest_allocation(measured);
    if (step == "allocate_async") return repeat(count, [&] { return allocate_async(bytes); });
    if (step == "streams") return repeat(count, [] { return create_stream(); });
    if (step == "stack_limit") return cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes);
    if (step == "heap_limit") return cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
    if (step == "printf_limit") return cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, bytes);
    if (step == "load_stack") return load(with_stack(bytes));
    if (step == "load_globals") return load(with_globals(bytes, count));
    if (step == "load_recursion") return load(with_recursion(bytes));
    if (step == "load_printf") return load(with_printf());
    if (step == "load_malloc") return load(with_malloc());
    if (step == "attributes") return kernel_stack(measured);
    if (step == "launch") return launch();
    if (step == "least_free_to_launch") return least_free_to_launch(bytes, measured);
    if (step == "unload") return unload();
    if (step == "wait") return wait_for_a_line();
    std::fprintf(stderr, "no step is named %s\n", step.c_str());
    std::exit(2);
  }

 private:
  static CUresult repeat(int count, const std::function<CUresult()>& call) {
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; i < count && result == CUDA_SUCCESS; ++i) result = call();
    return result;
  }

  static CUresult total_memory(Bytes& measured) {
    std::size_t total = 0;
    const CUresult result = cuDeviceTotalMem(&total, 0);
    measured = total;
    return result;
  }

  // Other programs can run meanwhile, with the memory that the scenario has left.
  static CUresult wait_for_a_line() {
    std::string line;
    std::getline(std::cin, line);
    return CUDA_SUCCESS;
  }

  static CUresult create_stream() {
    CUstream stream;
    return cuStreamCreate(&stream, 0);
  }

  CUresult allocate(Bytes bytes) {
    CUdeviceptr address;
    const CUresult result = cuMemAlloc(&address, bytes);
    if (result == CUDA_SUCCESS) allocations_.push_back(address);
    return result;
  }

  static CUresult allocate_async(Bytes bytes) {
    CUdeviceptr address;
    return cuMemAllocAsync(&address, bytes, nullptr);
  }

  CUresult free_last() {
    const CUresult result = cuMemFree(allocations_.back());
    allocations_.pop_back();
    return result;
  }

  CUresult largest_allocation(Bytes& measured) {
    measured = (free_memory() / kPage + 1) * kPage;
    while (measured > 0 && allocate(measured) != CUDA_SUCCESS) measured -= kPage;
    return measured > 0 ? free_last() : CUDA_ERROR_OUT_OF_MEMORY;
  }

  // As the CUDA runtime loads a program's modules.
  CUresult load(const std::string& text) {
    CUlibrary library;
    const CUresult result =
        cuLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    if (result == CUDA_SUCCESS) libraries_.push_back(library);
    return result;
  }

  CUresult unload() {
    const CUresult result = cuLibraryUnload(libraries_.back());
    libraries_.pop_back();
    return result;
  }

  CUresult last_kernel(CUfunction& function) {
    if (libraries_.empty()) return CUDA_ERROR_NOT_FOUND;
    CUkernel kernel;
    const CUresult found = cuLibraryGetKernel(&kernel, libraries_.back(), "run");
    return found != CUDA_SUCCESS ? found : cuKernelGetFunction(&function, kernel);
  }

  CUresult kernel_stack(Bytes& measured) {
    CUfunction function;
    int stack = 0;
    CUresult result = last_kernel(function);
    if (result != CUDA_SUCCESS) return result;
    result = cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    measured = stack;
    return result;
  }

  CUresult launch() {
    CUfunction function;
    Bytes zero = 0;
    void* arguments[] = {&zero};
    CUresult result = last_kernel(function);
    if (result != CUDA_SUCCESS) return result;
    result = cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
    return result != CUDA_SUCCESS ? result : cuCtxSynchronize();
  }

  // Bisects below `enough`, and puts the stack limit back after each try.
  CUresult least_free_to_launch(Bytes enough, Bytes& measured) {
    const Bytes limit = stack_limit();
    require(allocate((free_memory() - enough) / kPage * kPage), "holding memory");
    for (Bytes fits = 0, fails = enough / kPage - 2; fails - fits > 1;) {
      const Bytes pages = (fits + fails) / 2;
      if (const CUresult held = allocate(pages * kPage); held != CUDA_SUCCESS) return held;
      const Bytes free = free_memory();
      const bool launched = launch() == CUDA_SUCCESS;
      (launched ? fits : fails) = pages;
      if (launched) measured = free;
      free_last();
      cuCtxSetLimit(CU_LIMIT_STACK_SIZE, limit);
    }
    return free_last();
  }

  CUcontext context_ = nullptr;
  std::vector<CUdeviceptr> allocations_;
  std::vector<CUlibrary> libraries_;
};

}  // namespace

int main() {
  if (cuInit(0) != CUDA_SUCCESS) return 77;
  std::printf("scenario\tstep\tbytes\tcount\tresult\tmeasured\tfree\tstack_limit\n");
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string name;
    if (!(words >> name) || name[0] == '#') continue;
    Scenario scenario;
    // A step is "name", "name:bytes" or "name:bytes:count".
    std::string word = "context";
    do {
      const std::string step = word.substr(0, word.find(':'));
      Bytes bytes = 0, measured = 0;
      int count = 1;
      std::sscanf(word.c_str() + step.size(), ":%lld:%d", &bytes, &count);
      const char* result = nullptr;
      cuGetErrorName(scenario.run(step, bytes, count, measured), &result);
      std::printf("%s\t%s\t%lld\t%d\t%s\t%lld\t%lld\t%lld\n", name.c_str(), step.c_str(), bytes,
                  count, result, measured, free_memory(), stack_limit());
      std::fflush(stdout);
    } while (words >> word);
  }
}
