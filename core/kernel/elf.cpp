#include "core/kernel/elf.hpp"

#include "core/base/numbers.hpp"

namespace gpuprobe {
namespace {

constexpr Offset kMostSections = 1 << 20;
constexpr Offset kLargestNameTable = 256 * kMiB;

}  // namespace

bool Elf::is_cubin(std::string_view start) {
  return recognises(start) && load<Elf64_Half>(start, offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA;
}

Result<Elf> Elf::read(const ByteSource& source) {
  Elf elf;
  std::string buffer;
  const auto& header = elf.header_ =
      load<Elf64_Ehdr>(GPUPROBE_TRY(source.read(0, sizeof(Elf64_Ehdr), "the ELF header", buffer)));
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return not_found("only 64-bit little-endian ELF files are read");
  }
  // CuPy cuts a cubin's last byte off. That is a zero of the segment table, which we never read.
  const Offset segments = Offset{header.e_phnum} * header.e_phentsize;
  const Offset spare = header.e_machine == EM_CUDA && segments > 0 ? 1 : 0;
  if (!source.holds(header.e_phoff, segments - spare)) {
    return ByteSource::truncated("the segment table");
  }
  if (header.e_shoff == 0) return elf;
  if (header.e_shentsize != sizeof(Elf64_Shdr)) return invalid("damaged: bad ELF section size");
  // Counts too large for the header are kept in the first section.
  const auto first = load<Elf64_Shdr>(
      GPUPROBE_TRY(source.read(header.e_shoff, sizeof(Elf64_Shdr), "the section table", buffer)));
  const Offset count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const Offset names = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  if (count > kMostSections)
    return too_large("more than the limit of ", kMostSections, " sections");
  if (names >= count) return invalid("damaged: the ELF section names are missing");
  const std::string_view table = GPUPROBE_TRY(
      source.read(header.e_shoff, count * sizeof(Elf64_Shdr), "the section table", buffer));
  elf.sections_.resize(count);
  std::memcpy(elf.sections_.data(), table.data(), table.size());
  const Elf64_Shdr& strings = elf.sections_[names];
  if (strings.sh_type != SHT_STRTAB || strings.sh_size > kLargestNameTable) {
    return invalid("damaged: the ELF section names are missing");
  }
  elf.names_ =
      GPUPROBE_TRY(source.read(strings.sh_offset, strings.sh_size, "the section names", buffer));
  return elf;
}

std::string_view Elf::name_of(const Elf64_Shdr& section) const {
  return string_at(names_, section.sh_name);
}

std::string_view string_at(std::string_view table, Offset offset) {
  if (offset >= table.size()) return {};
  const std::string_view rest = table.substr(offset, kLongestName);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace gpuprobe
