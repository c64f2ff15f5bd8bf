#pragma once

#include <elf.h>

#include "core/kernel/byte_source.hpp"

namespace gpuprobe {

// The header and section table of a 64-bit ELF file: a cubin or a host program.
class Elf {
 public:
  static bool recognises(std::string_view start) { return start.starts_with(ELFMAG); }
  static bool is_cubin(std::string_view start);

  static Result<Elf> read(const ByteSource& source);

  const Elf64_Ehdr& header() const { return header_; }
  std::span<const Elf64_Shdr> sections() const { return sections_; }
  std::string_view name_of(const Elf64_Shdr& section) const;

 private:
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::string names_;
};

// Names are cut here, so that a table without terminators cannot cost quadratic time.
constexpr std::size_t kLongestName = 64 * 1024;

// The NUL-terminated text at `offset` of a string table; empty when that is outside it.
std::string_view string_at(std::string_view table, Offset offset);

}  // namespace gpuprobe
