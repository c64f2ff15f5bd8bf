#include "core/kernel/demangle.hpp"

#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>

// GCC's demangler as a stream, which io/CMakeLists.txt links from libsupc++. A crafted name of 300
// letters expands to gigabytes, and only this form can be stopped. It uses nothing but the stack.
extern "C" [[gnu::weak]] int __gcclibcxx_demangle_callback(
    const char* name, void (*write)(const char*, std::size_t, void*), void* context);

namespace gpuprobe {
namespace {

constexpr std::size_t kLongestText = 64 * 1024;

struct Output {
  std::string text;
  std::jmp_buf give_up;
};

void append(const char* piece, std::size_t length, void* context) {
  Output& output = *static_cast<Output*>(context);
  if (output.text.size() + length > kLongestText) std::longjmp(output.give_up, 1);
  output.text.append(piece, length);
}

bool stream(const char* name, Output& output) {
  if (setjmp(output.give_up) != 0) return false;
  return __gcclibcxx_demangle_callback(name, append, &output) == 0;
}

}  // namespace

std::string demangle(const std::string& name) {
  // Separate compilation puts the source file's identity before a static kernel's name.
  const std::size_t start = name.starts_with("__nv_static_") ? name.find("__Z") + 1 : 0;
  const char* mangled = name.c_str() + start;
  if (!std::string_view(mangled).starts_with("_Z")) return name;
  if (__gcclibcxx_demangle_callback != nullptr) {
    Output output;
    return stream(mangled, output) ? std::move(output.text) : name;
  }
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

}  // namespace gpuprobe
