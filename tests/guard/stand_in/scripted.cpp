// A CUDA program whose calls, and the driver's answers to them, are its arguments:
//   scripted "load k.fatbin" "launch reverse block=2048 returns=1" "sync"
// Each step is a verb from kSteps, perhaps a word, and NAME=VALUE options.
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <thread>
#include <tuple>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/index.hpp"
#include "io/binary.hpp"
#include "run/guard/guard.h"
#include "tests/guard/stand_in/cupti.hpp"

namespace gpuprobe {
namespace {

struct Step {
  std::string word;
  std::map<std::string, std::string> options;

  Count number(const char* name, Count otherwise = 0) const {
    return options.contains(name) ? *parse_size(options.at(name)) : otherwise;
  }
  dim3 dimensions(const char* name, unsigned otherwise) const {
    const Dim3 d = options.contains(name) ? *parse_dim3(options.at(name)) : Dim3{otherwise};
    return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
  }
};

CUcontext context;
CUmodule module;
std::vector<Kernel> kernels;
// A step with from=LIBRARY makes its calls from that library.
std::string calling_from;
void (*notify)(const CUpti_CallbackData&) = stand_in_notify;

// `act` stands for the driver's work.
template <class Parameters>
int traced(const char* function, const Parameters& parameters, const std::function<int()>& act,
           const char* symbol = nullptr) {
  int result = 0;
  CUpti_CallbackData call{CUPTI_API_ENTER, function, &parameters, &result, symbol, context, 1};
  notify(call);
  result = act();
  call.callbackSite = CUPTI_API_EXIT;
  notify(call);
  return result;
}

std::function<int()> answer(const Step& step) {
  return [result = static_cast<int>(step.number("returns")),
          nested = step.options.contains("nested")] {
    if (nested) traced("cuCtxSynchronize", 0, [] { return 0; });
    return result;
  };
}

const std::string& mangled(const Step& step) {
  return (*KernelIndex(kernels).find(step.word))->front()->name;
}

CUfunction function_of(const Step& step) {
  CUfunction function = nullptr;
  const char* name = mangled(step).c_str();
  traced("cuModuleGetFunction", cuModuleGetFunction_params{&function, module, name},
         [&] { return cuModuleGetFunction(&function, module, name); });
  return function;
}

CUkernel kernel_of(const Step& step) {
  static std::map<std::string, CUkernel> known;
  CUkernel& kernel = known[step.word];
  const cuLibraryGetKernel_params p{&kernel, reinterpret_cast<CUlibrary>(module),
                                    mangled(step).c_str()};
  if (kernel == nullptr) {
    traced("cuLibraryGetKernel", p,
           [&] { return cuLibraryGetKernel(p.pKernel, p.library, p.name); });
  }
  return kernel;
}

void load(const Step& step) {
  kernels = read_binary(step.word)->kernels;
  traced("cuModuleLoad", cuModuleLoad_params{&module, step.word.c_str()},
         [&] { return cuModuleLoad(&module, step.word.c_str()); });
}

std::vector<CUlaunchAttribute> attributes_of(const Step& step) {
  std::vector<CUlaunchAttribute> list;
  for (const auto& [name, id] :
       {std::pair("cluster", 4), {"cluster-mode", 17}, {"shared-mode", 18}}) {
    if (!step.options.contains(name)) continue;
    CUlaunchAttribute& attribute = list.emplace_back();
    std::memcpy(&attribute.id, &id, sizeof id);
    attribute.value.clusterDim = {static_cast<unsigned>(step.number(name)), 1, 1};
  }
  return list;
}

void launch_once(const Step& step, CUfunction f, dim3 g, dim3 b, unsigned shared,
                 void** arguments) {
  const std::string by = step.options.contains("by") ? step.options.at("by") : "";
  if (by == "cooperative") {
    traced("cuLaunchCooperativeKernel",
           cuLaunchCooperativeKernel_params{f, g.x, g.y, g.z, b.x, b.y, b.z, shared, nullptr,
                                            arguments},
           answer(step));
  } else if (by == "node" || by == "trial") {
    const CUDA_KERNEL_NODE_PARAMS node{f, g.x, g.y, g.z, b.x, b.y, b.z, shared, arguments};
    const auto* dependencies =
        by == "trial" ? reinterpret_cast<const CUgraphNode*>(&node) : nullptr;
    traced("cuGraphAddKernelNode_v2",
           cuGraphAddKernelNode_v2_params{.dependencies = dependencies, .nodeParams = &node},
           answer(step));
  } else if (by == "any-node") {
    CUgraphNodeParams node{.type = CU_GRAPH_NODE_TYPE_KERNEL};
    node.kernel = {nullptr,        g.x, g.y, g.z, b.x, b.y, b.z, shared, arguments, nullptr,
                   kernel_of(step)};
    traced("cuGraphNodeSetParams", cuGraphNodeSetParams_params{nullptr, &node}, answer(step));
  } else if (by == "runtime") {
    traced("cudaLaunchKernel_v7000",
           cudaLaunchKernel_v7000_params{nullptr, g, b, arguments, shared}, answer(step),
           mangled(step).c_str());
  } else if (by == "node-attribute") {
    CUDA_KERNEL_NODE_PARAMS node{f, g.x, g.y, g.z, b.x, b.y, b.z, shared, arguments};
    const CUlaunchAttribute attribute = attributes_of(step).at(0);
    auto* handle = step.options.contains("stuck") ? nullptr : reinterpret_cast<CUgraphNode>(&node);
    traced("cuGraphKernelNodeSetAttribute",
           cuGraphKernelNodeSetAttribute_params{handle, attribute.id, &attribute.value},
           answer(step));
  } else if (std::vector<CUlaunchAttribute> list = attributes_of(step); !list.empty()) {
    const CUlaunchConfig config{g.x, g.y,    g.z,     b.x,         b.y,
                                b.z, shared, nullptr, list.data(), unsigned(list.size())};
    traced("cuLaunchKernelEx", cuLaunchKernelEx_params{&config, f, arguments}, answer(step));
  } else {
    traced("cuLaunchKernel",
           cuLaunchKernel_params{f, g.x, g.y, g.z, b.x, b.y, b.z, shared, nullptr, arguments},
           answer(step), step.word.c_str());
  }
}

void launch(const Step& step) {
  auto* function = step.options.contains("kernel") ? reinterpret_cast<CUfunction>(kernel_of(step))
                                                   : function_of(step);
  Count pointer = step.number("pointer", 0x7000);
  std::array<void*, 2> values{&pointer, &pointer};
  void** arguments = step.options.contains("wild") ? reinterpret_cast<void**>(8) : values.data();
  const auto repeat = [&, grid = step.dimensions("grid", 1), block = step.dimensions("block", 32),
                       shared = step.number("shared"), grow = step.number("grow"),
                       times = step.number("times", 1)] {
    cuCtxSetCurrent(context);
    for (Count i = 0; i < times; ++i) {
      launch_once(step, function, dim3(grid.x + grow * i, grid.y, grid.z), block, shared,
                  arguments);
    }
  };
  std::vector<std::jthread> others;
  for (Count i = 1; i < step.number("threads"); ++i) others.emplace_back(repeat);
  repeat();
}

void opt_in(const Step& step) {
  if (step.options.contains("kernel")) {
    const cuKernelSetAttribute_params p{CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(step.number("shared")), kernel_of(step),
                                        0};
    traced("cuKernelSetAttribute", p,
           [&] { return cuKernelSetAttribute(p.attrib, p.val, p.kernel, p.dev); });
    return;
  }
  const cuFuncSetAttribute_params p{function_of(step),
                                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(step.number("shared"))};
  traced("cuFuncSetAttribute", p, [&] { return cuFuncSetAttribute(p.hfunc, p.attrib, p.value); });
}

void print_state(const Step& step) {
  int shared = 0;
  std::size_t stack = 0;
  cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function_of(step));
  cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE);
  std::printf("opt-in %d, stack %zu\n", shared, stack);
}

int ask(Count number) {
  const auto attribute = static_cast<CUdevice_attribute>(number);
  int value = 0;
  traced("cuDeviceGetAttribute", cuDeviceGetAttribute_params{&value, attribute},
         [&] { return cuDeviceGetAttribute(&value, attribute, 0); });
  return value;
}

// As the CUDA runtime does before the program's first call.
void start_runtime(const Step&) {
  traced("cuModuleGetLoadingMode", 0, [] { return 0; });
  traced("cuDeviceGetName", 0, [] { return 0; });
  for (int attribute = 1; attribute <= CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH; ++attribute)
    ask(attribute);
}

void allocate(const Step& step) {
  const std::string by = step.options.contains("by") ? step.options.at("by") : "cuMemAlloc_v2";
  const auto bytes = static_cast<std::size_t>(*parse_size(step.word));
  CUdeviceptr key = step.number("at", 0x7000);
  CUmemAllocationProp where{};
  where.location.type =
      step.options.contains("host") ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
  std::size_t pitch = 1024;
  const CUDA_ARRAY3D_DESCRIPTOR array{1024, bytes / 1024 / 16, 0, CU_AD_FORMAT_FLOAT, 4};
  CUDA_MEM_ALLOC_NODE_PARAMS node{.bytesize = bytes, .dptr = key};
  if (by == "cuMemAllocPitch_v2") {
    traced(by.c_str(), cuMemAllocPitch_v2_params{&key, &pitch, 600, bytes / pitch}, answer(step));
  } else if (by == "cuMipmappedArrayCreate") {
    traced(by.c_str(),
           cuMipmappedArrayCreate_params{reinterpret_cast<CUmipmappedArray*>(&key), &array,
                                         unsigned(step.number("levels", 1))},
           answer(step));
  } else if (by == "cuGraphAddMemAllocNode") {
    traced(by.c_str(), cuGraphAddMemAllocNode_params{.nodeParams = &node}, answer(step));
  } else {
    // The other calls start as this one does.
    traced(by.c_str(), cuMemCreate_params{&key, bytes, &where}, answer(step));
  }
}

// Calls a function with the numbers a, b, c and d as its arguments.
void call(const Step& step) {
  traced(step.word.c_str(),
         std::array{step.number("a"), step.number("b"), step.number("c"), step.number("d")},
         answer(step));
}

void print_limits(const Step&) {
  cudaDeviceProp properties{};
  std::size_t free = 0;
  traced("cuMemGetInfo_v2", cuMemGetInfo_v2_params{&free, &properties.totalGlobalMem},
         [&] { return cuMemGetInfo(&free, &properties.totalGlobalMem); });
  traced("cudaGetDeviceProperties_v12000", std::pair(&properties, 0), [&] {
    properties.multiProcessorCount = 132;
    properties.maxThreadsPerMultiProcessor = 2048;
    properties.sharedMemPerBlockOptin = 232448;
    properties.clusterLaunch = 1;
    return 0;
  });
  std::printf("major %d, opt-in %d and %zu, clusters %d, %d SMs, %zu GiB free\n",
              ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
              ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
              properties.sharedMemPerBlockOptin, properties.clusterLaunch,
              properties.multiProcessorCount, free >> 30);
}

void print_full_grid(const Step& step) {
  int grid = 264;
  int block = 1024;
  traced("cuOccupancyMaxPotentialBlockSize",
         cuOccupancyMaxPotentialBlockSize_params{&grid, &block, function_of(step)}, answer(step));
  std::printf("%d blocks of %d\n", grid, block);
}

// CUDA 10's cudaDeviceProp has 712 bytes.
void print_what_follows_old_properties(const Step&) {
  alignas(8) std::array<int, 712 / sizeof(int) + 1> memory{};
  memory.back() = 12345;
  traced("cudaGetDeviceProperties_v12000", std::pair(memory.data(), 0), [] { return 0; });
  std::printf("%d\n", memory.back());
}

template <class Function>
Function* from_library(const char* path, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(path, RTLD_NOW), name));
}

// As a notebook does.
void start_guard(const Step& step) {
  const auto start =
      from_library<decltype(gpuprobe_guard_start)>(step.word.c_str(), "gpuprobe_guard_start");
  const auto locate = [](void* cell, char* place, std::size_t size) {
    std::snprintf(place, size, "%s", static_cast<const char*>(cell));
  };
  static char cell[] = "cell 7";
  const char* refusal = start(nullptr, locate, cell);
  std::puts(refusal != nullptr ? refusal : "started");
}

void stop_guard(const Step& step) {
  from_library<void()>(step.word.c_str(), "gpuprobe_guard_stop")();
  std::fputs(from_library<const char*(int)>(step.word.c_str(), "gpuprobe_guard_summary")(0),
             stdout);
}

void profile(const Step& step) {
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto by_name =
      reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(RTLD_DEFAULT, "cuptiSubscribe"));
  const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {
  };
  const int result = step.word == "dlsym" ? by_name(&subscriber, ignore, nullptr)
                                          : cuptiSubscribe(&subscriber, ignore, nullptr);
  std::printf("profiler %d\n", result);
}

void ask_nvml(const Step& step) {
  const auto function = from_library<int()>("libnvidia-ml.so.1", step.word.c_str());
  if (!step.options.contains("from")) return void(function());
  from_library<int(int (*)())>(calling_from.c_str(), "framework_call")(function);
}

void start_cuda(const Step&) {
  if (const char* injected = std::getenv("CUDA_INJECTION64_PATH"))
    from_library<int()>(injected, "InitializeInjection")();
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
}

const std::map<std::string_view, void (*)(const Step&)> kSteps{
    {"init", start_cuda},
    {"load", load},
    {"unload",
     [](const Step&) { traced("cuModuleUnload", module, [] { return cuModuleUnload(module); }); }},
    {"launch", launch},
    {"opt-in", opt_in},
    {"state", print_state},
    {"limits", print_limits},
    {"full-grid", print_full_grid},
    {"old-properties", print_what_follows_old_properties},
    {"start-runtime", start_runtime},
    {"ask", [](const Step& step) { ask(*parse_count(step.word)); }},
    {"nvml", ask_nvml},
    {"shell", [](const Step& step) { std::ignore = std::system(step.word.c_str()); }},
    {"alloc", allocate},
    {"free",
     [](const Step& step) { traced("cuMemFree_v2", step.number("at", 0x7000), answer(step)); }},
    {"sync", [](const Step& step) { traced("cuCtxSynchronize", 0, answer(step)); }},
    {"call", call},
    {"profile", profile},
    {"start-guard", start_guard},
    {"stop-guard", stop_guard},
    {"memory",
     [](const Step&) {
       rusage usage{};
       getrusage(RUSAGE_SELF, &usage);
       std::printf("%ld ", usage.ru_maxrss);
     }},
    {"catch-faults", [](const Step&) { std::signal(SIGSEGV, [](int) { _exit(42); }); }},
    {"crash", [](const Step&) { std::raise(SIGSEGV); }},
    {"kill", [](const Step&) { std::raise(SIGKILL); }},
};

}  // namespace
}  // namespace gpuprobe

int main(int argc, char** argv) {
  using namespace gpuprobe;
  for (const char* argument : std::span(argv + 1, argc - 1)) {
    const std::vector<std::string_view> words = split(argument, ' ');
    Step step;
    for (const std::string_view word : std::span(words).subspan(1)) {
      const std::vector<std::string_view> pair = split(word, '=');
      (pair.size() == 2 ? step.options[std::string(pair[0])] : step.word) = pair.back();
    }
    notify = stand_in_notify;
    if (step.options.contains("from")) {
      const std::string_view self = argv[0];
      calling_from = cat(self.substr(0, self.rfind('/') + 1), step.options["from"]);
      notify =
          from_library<void(const CUpti_CallbackData&)>(calling_from.c_str(), "framework_notify");
    }
    kSteps.at(words[0])(step);
  }
}
