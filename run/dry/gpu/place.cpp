#include "run/dry/gpu/place.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <filesystem>

#include "core/base/text.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/tools.hpp"
#include "run/report/source_place.hpp"

namespace gpuprobe::dry {
namespace {

// The calls that lead here from the nearest file that is not ours, as addresses in that file.
struct Frames {
  std::string path;
  std::vector<std::string> addresses;
};

Frames calling_frames() {
  Frames frames;
  std::array<void*, 48> returns{};
  const link_map* caller = nullptr;
  for (void* address : std::span(returns.data(), backtrace(returns.data(), returns.size()))) {
    Dl_info symbol{};
    link_map* object = nullptr;
    if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) break;
    if (caller == nullptr && std::strstr(object->l_name, "/libgpuprobe") != nullptr) continue;
    if (caller != nullptr && object != caller) break;
    caller = object;
    std::array<char, 24> text{};
    // One back, to be within the call itself.
    std::snprintf(text.data(), text.size(), "%lx",
                  reinterpret_cast<ElfW(Addr)>(address) - object->l_addr - 1);
    frames.addresses.emplace_back(text.data());
  }
  if (caller != nullptr) frames.path = caller->l_name;
  // The program itself has no name here.
  std::error_code ignored;
  if (frames.path.empty()) frames.path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return frames;
}

std::string native_place() {
  const Frames frames = calling_frames();
  if (frames.addresses.empty() || gpu().settings.addr2line.empty()) return "";
  std::vector<std::string> command{gpu().settings.addr2line[0], "-fiC", "-e", frames.path};
  command.insert(command.end(), frames.addresses.begin(), frames.addresses.end());
  return place_in_addr2line(output_of(std::move(command)), [](std::string_view function) {
    return gpu().modules.is_kernel_name(function);
  });
}

}  // namespace

std::string place_of_call() {
  std::string place = python_place();
  return without_working_folder(place.empty() ? native_place() : std::move(place));
}

}  // namespace gpuprobe::dry
