#include "run/guard/nvml_watch.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <utility>

#include "core/base/text.hpp"
#include "run/guard/redirect.hpp"
#include "run/ledger/libraries.hpp"
#include "run/report/events.hpp"

namespace gpuprobe {
namespace {

// The functions whose answers differ from card to card. Each takes up to three words, and ignores
// any more than its own. Counting the GPUs, as PyTorch does, is not among them.
using NvmlFunction = int (*)(void*, void*, void*);
constexpr std::array kNvmlQuestions{
    "nvmlDeviceGetMemoryInfo",  "nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetName",
    "nvmlDeviceGetBrand",       "nvmlDeviceGetArchitecture",  "nvmlDeviceGetCudaComputeCapability",
    "nvmlDeviceGetNumGpuCores", "nvmlDeviceGetAttributes_v2"};
std::array<void*, kNvmlQuestions.size()> nvml_originals;

std::atomic<bool> knows_model;
std::atomic<bool> knows_memory;
// Null unless `run` watches nvidia-smi. It is never freed, since threads outlive the destructors.
std::atomic<const std::string*> smi_mark;

// What NVIDIA's libraries and the guard ask for themselves does not count.
bool is_the_program(const void* caller) {
  const std::string library = library_at(caller);
  return !is_cuda_or_guard(library) && !is_nvidia_library(library);
}

template <std::size_t kIndex>
int note_nvml_question(void* a, void* b, void* c) {
  constexpr bool kOfMemory =
      std::string_view(kNvmlQuestions[kIndex]).starts_with("nvmlDeviceGetMem");
  std::atomic<bool>& knows = kOfMemory ? knows_memory : knows_model;
  if (!knows && is_the_program(__builtin_return_address(0))) knows = true;
  return reinterpret_cast<NvmlFunction>(nvml_originals[kIndex])(a, b, c);
}

template <std::size_t... kIndices>
void redirect_nvml(void* library, std::index_sequence<kIndices...>) {
  constexpr std::array<NvmlFunction, sizeof...(kIndices)> kNoting{note_nvml_question<kIndices>...};
  for (std::size_t i = 0; i < kNoting.size(); ++i) {
    nvml_originals[i] = dlsym(library, kNvmlQuestions[i]);
    if (nvml_originals[i] != nullptr)
      redirect(nvml_originals[i], reinterpret_cast<void*>(kNoting[i]));
  }
}

void look_for_smi() {
  const std::string* mark = smi_mark;
  if (mark != nullptr && !(knows_model && knows_memory) && access(mark->c_str(), F_OK) == 0)
    knows_model = knows_memory = true;
}

}  // namespace

void watch_nvml(const std::string& folder) {
  if (!folder.empty() && access(cat(folder, kSmiFolder).c_str(), F_OK) == 0)
    smi_mark = new std::string(cat(folder, kSmiMark));
  if (!loaded_libraries("libnvidia-ml").empty()) {
    // The program loaded it before it started CUDA, and may have asked anything by now.
    knows_model = knows_memory = true;
  } else if (void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL)) {
    redirect_nvml(library, std::make_index_sequence<kNvmlQuestions.size()>());
  }
}

bool nvml_told_model() {
  look_for_smi();
  return knows_model;
}

bool nvml_told_memory() {
  look_for_smi();
  return knows_memory;
}

}  // namespace gpuprobe
