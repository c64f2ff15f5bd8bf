#include "run/guard/cupti/handover.hpp"

#include <dlfcn.h>

#include <array>

#include "run/guard/redirect.hpp"

namespace gpuprobe::cupti {
namespace {

// Each of these functions takes up to four pointers, and ignores any more than its own.
using Takeover = Status (*)(void*, void*, void*, void*);
constexpr std::array kNames{"cuptiActivityRegisterCallbacks", "cuptiSubscribe",
                            "cuptiSubscribe_v2"};
std::array<void*, kNames.size()> originals;
MakeWay making_way;

template <std::size_t kIndex>
Status make_way_first(void* a, void* b, void* c, void* d) {
  (kIndex == 0 ? making_way.for_activity_records : making_way.for_subscriber)();
  return reinterpret_cast<Takeover>(originals[kIndex])(a, b, c, d);
}
constexpr std::array<Takeover, kNames.size()> kHooks{make_way_first<0>, make_way_first<1>,
                                                     make_way_first<2>};

}  // namespace

void watch_for_other_tools(void* library, MakeWay make_way) {
  making_way = make_way;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    void* original = dlsym(library, kNames[i]);
    if (originals[i] != nullptr || original == nullptr) continue;
    originals[i] = original;
    redirect(original, reinterpret_cast<void*>(kHooks[i]));
  }
}

void* original_symbol(void* library, const char* name) {
  void* found = dlsym(library, name);
  for (std::size_t i = 0; i < kHooks.size(); ++i) {
    if (found == reinterpret_cast<void*>(kHooks[i])) return originals[i];
  }
  return found;
}

}  // namespace gpuprobe::cupti
