#include "core/kernel/cubin_details.hpp"

#include "core/base/try.hpp"
#include "core/kernel/elf.hpp"

namespace gpuprobe {

Result<CubinDetails> CubinDetails::read(std::string_view cubin) {
  const Elf elf = GPUPROBE_TRY(Elf::read(MemorySource(cubin)));
  CubinDetails details;
  for (const Elf64_Shdr& section : elf.sections()) {
    const std::string_view name = elf.name_of(section);
    const bool needed = name.starts_with(".nv.info.") || name.starts_with(".note.nv.");
    if (needed && section.sh_offset <= cubin.size())
      details.sections_.emplace(name, cubin.substr(section.sh_offset, section.sh_size));
  }
  // Newer cubins have it in a note, after the note's header, owner and version.
  constexpr Offset kPlaceInNote = 26;
  std::string_view note = details.section_named(".note.nv.cuinfo");
  if (note.empty()) note = details.section_named(".note.nv.cuver");
  details.virtual_architecture_ = note.empty() ? static_cast<int>(elf.header().e_flags >> 16 & 0xff)
                                               : load<std::uint16_t>(note, kPlaceInNote);
  return details;
}

Result<std::vector<ParameterPlace>> CubinDetails::parameters_of(const std::string& kernel) const {
  return read_parameter_places(section_named(".nv.info." + kernel));
}

std::string_view CubinDetails::section_named(const std::string& name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? std::string_view{} : found->second;
}

}  // namespace gpuprobe
