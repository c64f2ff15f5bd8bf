#include "run/dry/gpu/place.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <filesystem>

#include "core/base/text.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/tools.hpp"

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
  if (caller != nullptr) {
    frames.path = *caller->l_name != '\0' ? caller->l_name : cat("/proc/", getpid(), "/exe");
  }
  return frames;
}

// The toolkit's own inline code, and the stub that nvcc writes for each kernel.
bool is_glue(std::string_view function, std::string_view file) {
  const auto has = [](std::string_view text, std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts,
                               [&](const char* part) { return text.find(part) != text.npos; });
  };
  const std::string_view name = function.substr(0, function.find_first_of("(<"));
  return name.starts_with("cuda") ||
         has(name, {" cuda", "__cuda", "__nv_", "__device_stub", "cub::", "thrust::"}) ||
         has(file, {"/cuda_runtime.h", ".stub.c", "/crt/"}) ||
         gpu().modules.is_kernel_name(function);
}

std::string native_place() {
  const Frames frames = calling_frames();
  if (frames.addresses.empty() || gpu().settings.addr2line.empty()) return "";
  std::vector<std::string> command{gpu().settings.addr2line[0], "-fiC", "-e", frames.path};
  command.insert(command.end(), frames.addresses.begin(), frames.addresses.end());
  const std::string output = output_of(std::move(command));
  // It prints a function and then "file:line" for each frame, with question marks for the unknown.
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view function = take_line(rest);
    const std::string_view line = take_line(rest);
    if (line.empty() || function == "??" || is_glue(function, line)) continue;
    const std::string_view place = line.substr(0, line.find(" (discriminator"));
    const bool has_line = !place.ends_with(":?") && !place.ends_with(":0");
    return has_line ? std::string(place) : cat(function.substr(0, function.find('(')), "()");
  }
  return "";
}

}  // namespace

std::string place_of_call() {
  std::string place = python_place();
  if (place.empty()) place = native_place();
  std::error_code ignored;
  const std::string here = cat(std::filesystem::current_path(ignored).native(), '/');
  return place.starts_with(here) ? place.substr(here.size()) : place;
}

}  // namespace gpuprobe::dry
