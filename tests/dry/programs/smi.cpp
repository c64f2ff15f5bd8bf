// Asks NVML for the card's memory, as the driver's nvidia-smi does. An argument names another
// function to call first, which takes a device and gives a number.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (nvml == nullptr) return 9;
  const auto succeeds = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml, name))(arguments...) == 0;
  };
  void* device = nullptr;
  unsigned long long total_free_used[3] = {};
  if (!succeeds("nvmlInit_v2") || !succeeds("nvmlDeviceGetHandleByIndex_v2", 0U, &device) ||
      !succeeds("nvmlDeviceGetMemoryInfo", device, total_free_used)) {
    return 1;
  }
  unsigned number = 0;
  if (argc > 1 && argv[1][0] != '-' && !succeeds(argv[1], device, &number)) std::puts("no answer");
  std::printf("%llu\n", total_free_used[0]);
}
