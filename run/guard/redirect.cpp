#include "run/guard/redirect.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace gpuprobe {
namespace {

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
  // The library's own entry for the function, which answers dlsym and every later binding.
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

void redirect(void* function, void* hook) {
  Dl_info place;
  void* symbol = nullptr;
  if (dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return;
  Redirection redirection{reinterpret_cast<Address>(function), reinterpret_cast<Address>(hook),
                          static_cast<ElfW(Sym)*>(symbol)};
  dl_iterate_phdr(redirect_in, &redirection);
}

}  // namespace gpuprobe
