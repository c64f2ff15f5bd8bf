#include "run/dry/loader/facade.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstring>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "run/dry/loader/slot.hpp"

// A file offset here is also an address. Source: the System V ABI's chapter on dynamic linking.
namespace gpuprobe::dry {
namespace {

constexpr Bytes kStubSize = 16;
// The largest that Linux uses.
constexpr Bytes kPageSize = 64 * kKiB;

#if defined(__x86_64__)
constexpr Elf64_Half kMachine = EM_X86_64;
constexpr Elf64_Word kAddressRelocation = R_X86_64_GLOB_DAT;

// lea slot(%rip), %r11; jmp *entry(%rip)
struct [[gnu::packed]] Stub {
  Stub(Bytes to_slot, Bytes to_entry)
      : slot(static_cast<std::int32_t>(to_slot - 7)),
        entry(static_cast<std::int32_t>(to_entry - 13)) {}
  std::uint8_t lea[3] = {0x4c, 0x8d, 0x1d};
  std::int32_t slot;
  std::uint8_t jmp[2] = {0xff, 0x25};
  std::int32_t entry;
};
#elif defined(__aarch64__)
constexpr Elf64_Half kMachine = EM_AARCH64;
constexpr Elf64_Word kAddressRelocation = R_AARCH64_GLOB_DAT;

// adr x16, slot; ldr x17, entry; br x17. Each reaches 1 MiB, or some 20,000 functions.
struct Stub {
  Stub(Bytes to_slot, Bytes to_entry)
      : adr(0x10000010 | words(to_slot)), ldr(0x58000011 | words(to_entry - 4)) {}
  static std::uint32_t words(Bytes distance) { return (distance / 4 & 0x7ffff) << 5; }
  std::uint32_t adr;
  std::uint32_t ldr;
  std::uint32_t br = 0xd61f0220;
};
#endif

// In the order of the file. The dynamic loader ignores sections, but a linker needs them.
enum Section : Elf64_Half {
  kNoSection,
  kStrings,
  kHash,
  kSymbols,
  kSymbolVersions,
  kVersions,
  kRelocations,
  kStubs,
  kData,
  kDynamic,
  kSectionCount,
};

struct Version {
  Elf64_Verdef definition;
  Elf64_Verdaux name;
};

Elf64_Word elf_hash(std::string_view name) {
  Elf64_Word hash = 0;
  for (const unsigned char letter : name) {
    hash = (hash << 4) + letter;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

class FacadeWriter {
 public:
  FacadeWriter(const Exports& exports, const std::string& stand_ins) : exports_(exports) {
    file_.resize(sizeof(Elf64_Ehdr) + kSegmentCount * sizeof(Elf64_Phdr));
    strings_ = '\0';
    soname_ = add_string(exports.soname);
    needed_ = add_string(stand_ins);
    real_path_ = add_string(exports.real_path);
    symbols_.resize(1);
    add_symbol(kEntryPoint, STT_FUNC, kNoSection);
    for (const std::string& name : exports.functions) add_symbol(name, STT_FUNC, kStubs);
    for (const auto& [name, size] : exports.variables) add_symbol(name, STT_OBJECT, kData, size);
    add_version(exports.soname, VER_FLG_BASE);
    for (const std::string& name : exports.versions) add_version(name, 0);
    versions_.back().definition.vd_next = 0;
  }

  std::string write() && {
    const Bytes functions = std::ssize(exports_.functions);
    Bytes data = sizeof(void*) + functions * sizeof(Slot);
    for (const auto& [name, size] : exports_.variables) data += round_up(size, 16) + 16;

    add_section(kStrings, SHT_STRTAB, strings_);
    add_section(kHash, SHT_HASH, hash_table(), kSymbols);
    add_section(kSymbols, SHT_DYNSYM, symbols_, kStrings, 1);
    // A symbol of no particular version satisfies a request for any that the file defines.
    add_section(kSymbolVersions, SHT_GNU_versym,
                std::vector<Elf64_Half>(symbols_.size(), VER_NDX_GLOBAL), kSymbols);
    add_section(kVersions, SHT_GNU_verdef, versions_, kStrings, versions_.size());
    add_section(kRelocations, SHT_RELA, std::array<Elf64_Rela, 1>{}, kSymbols);
    add_section(kStubs, SHT_PROGBITS, std::string(functions * kStubSize, '\0'));
    file_.resize(round_up(std::ssize(file_), kPageSize));
    add_section(kData, SHT_PROGBITS, std::string(data, '\0'));
    add_section(kDynamic, SHT_DYNAMIC, dynamic_entries(), kStrings);
    define_symbols();
    add_headers();
    return std::move(file_);
  }

 private:
  static constexpr Elf64_Half kSegmentCount = 4;
  static constexpr std::size_t kEntrySymbol = 1;

  Elf64_Word add_string(std::string_view text) {
    const std::size_t start = strings_.size();
    strings_.append(text).push_back('\0');
    return start;
  }

  void add_symbol(std::string_view name, int type, Section section, Elf64_Xword size = 0) {
    symbols_.push_back({.st_name = add_string(name),
                        .st_info = static_cast<unsigned char>(ELF64_ST_INFO(STB_GLOBAL, type)),
                        .st_shndx = section,
                        .st_size = size});
  }

  void add_version(std::string_view name, Elf64_Half flags) {
    versions_.push_back({{.vd_version = VER_DEF_CURRENT,
                          .vd_flags = flags,
                          .vd_ndx = static_cast<Elf64_Half>(versions_.size() + 1),
                          .vd_cnt = 1,
                          .vd_hash = elf_hash(name),
                          .vd_aux = sizeof(Elf64_Verdef),
                          .vd_next = sizeof(Version)},
                         {.vda_name = add_string(name)}});
  }

  template <class Entries>
  void add_section(Section section, Elf64_Word type, const Entries& entries,
                   Section link = kNoSection, Elf64_Word info = 0) {
    constexpr std::size_t kEntry = sizeof(typename Entries::value_type);
    file_.resize(round_up(std::ssize(file_), 16));
    const Elf64_Xword access = section == kStubs ? SHF_EXECINSTR : section >= kData ? SHF_WRITE : 0;
    sections_[section] = {.sh_type = type,
                          .sh_flags = SHF_ALLOC | access,
                          .sh_addr = file_.size(),
                          .sh_offset = file_.size(),
                          .sh_size = entries.size() * kEntry,
                          .sh_link = link,
                          .sh_info = info,
                          .sh_addralign = 16,
                          .sh_entsize = kEntry == 1 || section == kVersions ? 0 : kEntry};
    file_.append(reinterpret_cast<const char*>(entries.data()), entries.size() * kEntry);
  }

  template <class T>
  void put(Elf64_Addr address, const T& value) {
    std::memcpy(&file_[address], &value, sizeof value);
  }

  Elf64_Addr start(Section section) const { return sections_[section].sh_addr; }

  // Two counts, then the buckets, then each symbol's successor in its bucket.
  std::vector<Elf64_Word> hash_table() const {
    const Elf64_Word count = symbols_.size();
    std::vector<Elf64_Word> table(2 + 2 * std::size_t{count});
    table[0] = table[1] = count;
    for (Elf64_Word i = kEntrySymbol + 1; i < count; ++i) {
      Elf64_Word& bucket = table[2 + elf_hash(&strings_[symbols_[i].st_name]) % count];
      table[2 + count + i] = std::exchange(bucket, i);
    }
    return table;
  }

  std::vector<Elf64_Dyn> dynamic_entries() const {
    return {{DT_NEEDED, {needed_}},
            {DT_SONAME, {soname_}},
            {DT_HASH, {start(kHash)}},
            {DT_STRTAB, {start(kStrings)}},
            {DT_STRSZ, {strings_.size()}},
            {DT_SYMTAB, {start(kSymbols)}},
            {DT_SYMENT, {sizeof(Elf64_Sym)}},
            {DT_VERSYM, {start(kSymbolVersions)}},
            {DT_VERDEF, {start(kVersions)}},
            {DT_VERDEFNUM, {versions_.size()}},
            {DT_RELA, {start(kRelocations)}},
            {DT_RELASZ, {sizeof(Elf64_Rela)}},
            {DT_RELAENT, {sizeof(Elf64_Rela)}},
            {DT_NULL, {0}}};
  }

  // The data holds the entry point's address, then the slots, then the variables.
  void define_symbols() {
    const Bytes entry = static_cast<Bytes>(start(kData));
    put(start(kRelocations), Elf64_Rela{.r_offset = start(kData),
                                        .r_info = ELF64_R_INFO(kEntrySymbol, kAddressRelocation)});
    Bytes stub = static_cast<Bytes>(start(kStubs));
    Bytes next = entry + sizeof(void*);
    const auto distance = [&](Elf64_Word text) { return Bytes(start(kStrings) + text) - next; };
    for (std::size_t i = kEntrySymbol + 1; i < symbols_.size(); ++i) {
      Elf64_Sym& symbol = symbols_[i];
      if (symbol.st_shndx == kStubs) {
        put(stub, Stub(next - stub, entry - stub));
        put(next, Slot{distance(symbol.st_name), distance(soname_), distance(real_path_)});
        symbol.st_value = std::exchange(stub, stub + kStubSize);
        next += sizeof(Slot);
      } else {
        symbol.st_value = round_up(next, 16);
        next = static_cast<Bytes>(symbol.st_value + symbol.st_size);
      }
      put(start(kSymbols) + i * sizeof symbol, symbol);
    }
  }

  void add_headers() {
    const auto segment = [](Elf64_Word type, Elf64_Word flags, Elf64_Addr from, Elf64_Addr to) {
      const Elf64_Xword alignment = type == PT_LOAD ? kPageSize : 16;
      return Elf64_Phdr{type, flags, from, from, from, to - from, to - from, alignment};
    };
    put(sizeof(Elf64_Ehdr), std::array<Elf64_Phdr, kSegmentCount>{
                                segment(PT_LOAD, PF_R | PF_X, 0, start(kData)),
                                segment(PT_LOAD, PF_R | PF_W, start(kData), file_.size()),
                                segment(PT_DYNAMIC, PF_R | PF_W, start(kDynamic), file_.size()),
                                segment(PT_GNU_STACK, PF_R | PF_W, 0, 0)});
    put(0, Elf64_Ehdr{
               .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = kMachine,
               .e_version = EV_CURRENT,
               .e_phoff = sizeof(Elf64_Ehdr),
               .e_shoff = file_.size(),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = kSegmentCount,
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = kSectionCount,
               .e_shstrndx = kStrings});
    file_.append(reinterpret_cast<const char*>(sections_.data()), sizeof sections_);
  }

  const Exports& exports_;
  std::string file_;
  std::string strings_;
  Elf64_Word soname_;
  Elf64_Word needed_;
  Elf64_Word real_path_;
  std::vector<Elf64_Sym> symbols_;
  std::vector<Version> versions_;
  std::array<Elf64_Shdr, kSectionCount> sections_{};
};

}  // namespace

std::string make_facade(const Exports& exports, const std::string& stand_ins) {
  return FacadeWriter(exports, stand_ins).write();
}

// Not write_file: nothing here must survive a crash, and the first file must stay, since the
// dynamic loader tells libraries apart by their inodes.
Result<> write_facade(const std::string& path, const Exports& exports,
                      const std::string& stand_ins) {
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkstemp(draft.data()));
  if (!file) return system_error(draft);
  Result<> written = write_all(file.get(), make_facade(exports, stand_ins));
  if (written && link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST) {
    written = system_error(path);
  }
  unlink(draft.c_str());
  return written;
}

}  // namespace gpuprobe::dry
