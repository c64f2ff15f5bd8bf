#include <algorithm>
#include <filesystem>

#include "core/base/numbers.hpp"
#include "core/kernel/elf.hpp"
#include "io/file_source.hpp"
#include "run/dry/loader/facade.hpp"

namespace gpuprobe::dry {
namespace {

// A facade holds them all, as zeros.
constexpr Offset kLargestVariables = 64 * kMiB;

// A section's entries, with the string table that they name things in.
struct Table {
  std::string entries;
  std::string strings;
};

Result<Table> read_table(const ByteSource& source, const Elf& elf, Elf64_Word type) {
  std::string buffer;
  const auto bytes_of = [&](const Elf64_Shdr& section) {
    return source.read(section.sh_offset, section.sh_size, "a section", buffer);
  };
  for (const Elf64_Shdr& section : elf.sections()) {
    if (section.sh_type != type || section.sh_link >= elf.sections().size()) continue;
    Table table;
    table.entries = GPUPROBE_TRY(bytes_of(section));
    table.strings = GPUPROBE_TRY(bytes_of(elf.sections()[section.sh_link]));
    return table;
  }
  return invalid("not a shared library");
}

// Some libraries also export parts of the C++ runtime, such as operator delete, and copies of
// templates. No other library must take those from a facade.
bool is_own(std::string_view name, const Elf64_Sym& symbol) {
  if (!name.starts_with('_')) return !name.empty();
  const auto in_name = [&](const char* part) { return name.find(part) != name.npos; };
  const bool is_nvidias = std::ranges::any_of(
      std::array{"cuda", "cufft", "cuFile", "nccl", "nvshmem", "nvinfer"}, in_name);
  return is_nvidias && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL;
}

}  // namespace

Result<Exports> read_exports(const std::string& path) {
  const std::unique_ptr<ByteSource> source = GPUPROBE_TRY(open_source(path));
  const Elf elf = GPUPROBE_TRY(Elf::read(*source));
  std::error_code ignored;
  Exports exports{.soname = path.substr(path.rfind('/') + 1),
                  .real_path = std::filesystem::canonical(path, ignored)};

  const Table dynamic = GPUPROBE_TRY(read_table(*source, elf, SHT_DYNAMIC));
  for (Offset at = 0; at < dynamic.entries.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = load<Elf64_Dyn>(dynamic.entries, at);
    if (entry.d_tag == DT_SONAME) exports.soname = string_at(dynamic.strings, entry.d_un.d_val);
  }

  Offset room = kLargestVariables;
  const Table symbols = GPUPROBE_TRY(read_table(*source, elf, SHT_DYNSYM));
  for (Offset at = 0; at < symbols.entries.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = load<Elf64_Sym>(symbols.entries, at);
    std::string name(string_at(symbols.strings, symbol.st_name));
    if (symbol.st_shndx == SHN_UNDEF || !is_own(name, symbol)) continue;
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_ABS) {
      // The linker defines one such symbol for each version.
      exports.versions.push_back(std::move(name));
    } else if (type == STT_FUNC || type == STT_GNU_IFUNC) {
      exports.functions.push_back(std::move(name));
    } else if (type == STT_OBJECT) {
      if (symbol.st_size > room) return too_large(path, ": its variables are too large");
      room -= symbol.st_size;
      exports.variables.emplace_back(std::move(name), symbol.st_size);
    }
  }
  if (exports.versions.empty()) exports.versions = {exports.soname};
  return exports;
}

}  // namespace gpuprobe::dry
