#include "run/guard/cupti/handover.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <span>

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

using Address = ElfW(Addr);

std::span<const ElfW(Phdr)> segments(const dl_phdr_info& object) {
  return {object.dlpi_phdr, object.dlpi_phnum};
}

// Writes a word of a loaded object, and leaves its page as writable as it was. Does nothing if the
// word is not in that object.
void overwrite(const dl_phdr_info& object, Address* word, Address value) {
  const auto page_size = static_cast<Address>(getpagesize());
  const Address at = reinterpret_cast<Address>(word);
  const Address page = at / page_size * page_size;
  int protection = 0;
  bool sealed = false;
  for (const ElfW(Phdr) & segment : segments(object)) {
    const Address start = object.dlpi_addr + segment.p_vaddr;
    if (at < start || at >= start + segment.p_memsz) continue;
    if (segment.p_type == PT_GNU_RELRO) sealed = page + page_size <= start + segment.p_memsz;
    if (segment.p_type != PT_LOAD) continue;
    protection = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                 ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  auto* start = reinterpret_cast<void*>(page);
  if (protection == 0 || mprotect(start, page_size, protection | PROT_WRITE) != 0) return;
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
  mprotect(start, page_size, sealed ? PROT_READ : protection);
}

// The relocations of an object that the dynamic tags `table` and `size` describe.
std::span<const ElfW(Rela)> relocations(const dl_phdr_info& object, int table, int size) {
  Address start = 0;
  std::size_t bytes = 0;
  for (const ElfW(Phdr) & segment : segments(object)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == table) start = entry->d_un.d_ptr;
      if (entry->d_tag == size) bytes = entry->d_un.d_val;
    }
  }
  // The loader makes these absolute, except in a read-only table.
  if (start < object.dlpi_addr) start += object.dlpi_addr;
  return {reinterpret_cast<const ElfW(Rela)*>(start), bytes / sizeof(ElfW(Rela))};
}

struct Redirection {
  Address original;
  Address hook;
  // CUPTI's own entry for the function, which answers dlsym and every later binding.
  ElfW(Sym) * symbol;
};

int redirect_in(dl_phdr_info* object, std::size_t, void* data) {
  const auto& [original, hook, symbol] = *static_cast<const Redirection*>(data);
  overwrite(*object, &symbol->st_value, hook - object->dlpi_addr);
  for (const auto table :
       {relocations(*object, DT_JMPREL, DT_PLTRELSZ), relocations(*object, DT_RELA, DT_RELASZ)}) {
    for (const ElfW(Rela) & relocation : table) {
      if (ELF64_R_SYM(relocation.r_info) == 0 || relocation.r_offset % sizeof(Address) != 0)
        continue;
      auto* slot = reinterpret_cast<Address*>(object->dlpi_addr + relocation.r_offset);
      if (*slot == original) overwrite(*object, slot, hook);
    }
  }
  return 0;
}

}  // namespace

void watch_for_other_tools(void* library, MakeWay make_way) {
  making_way = make_way;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    void* original = dlsym(library, kNames[i]);
    Dl_info place;
    void* symbol = nullptr;
    if (originals[i] != nullptr || original == nullptr ||
        dladdr1(original, &place, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) {
      continue;
    }
    originals[i] = original;
    Redirection redirection{reinterpret_cast<Address>(original),
                            reinterpret_cast<Address>(kHooks[i]), static_cast<ElfW(Sym)*>(symbol)};
    dl_iterate_phdr(redirect_in, &redirection);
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
