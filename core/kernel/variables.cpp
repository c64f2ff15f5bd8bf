#include "core/kernel/variables.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/base/try.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/ptx_syntax.hpp"
#include "core/rules/memory_account.hpp"

namespace gpuprobe {
namespace {

using Space = DeviceVariable::Space;

// A separately compiled cubin gives its variables this symbol type, and not STT_OBJECT.
constexpr int kUnlinkedVariable = 13;
constexpr unsigned char kManagedSymbol = 0x4;

std::string_view part_of(std::string_view bytes, Offset offset, Offset size) {
  return MemorySource(bytes).holds(offset, size) ? bytes.substr(offset, size) : std::string_view{};
}

// Calls `visit` with the name, size, space and initial bytes of each variable.
template <class Visitor>
void for_each_cubin_variable(const Elf& elf, std::string_view bytes, Visitor visit) {
  const std::span<const Elf64_Shdr> sections = elf.sections();
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return;
  const std::string_view symbols = part_of(bytes, table->sh_offset, table->sh_size);
  const Elf64_Shdr& strings = sections[table->sh_link];
  const std::string_view names = part_of(bytes, strings.sh_offset, strings.sh_size);
  const auto large = std::ranges::find(sections, SHT_SYMTAB_SHNDX, &Elf64_Shdr::sh_type);
  const std::string_view large_indices =
      large == sections.end() ? "" : part_of(bytes, large->sh_offset, large->sh_size);
  for (Offset i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
    const auto symbol = load<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type != STT_OBJECT && type != kUnlinkedVariable) continue;
    const Offset index =
        symbol.st_shndx == SHN_XINDEX ? load<std::uint32_t>(large_indices, i * 4) : symbol.st_shndx;
    if (index == SHN_UNDEF || index >= sections.size()) continue;
    const Elf64_Shdr& section = sections[index];
    const std::string_view place = elf.name_of(section);
    const bool constant = place == ".nv.constant3";
    if (!constant && place != ".nv.global" && place != ".nv.global.init") continue;
    const std::string_view content =
        place == ".nv.global" ? "" : part_of(bytes, section.sh_offset, section.sh_size);
    const bool managed = (symbol.st_other & kManagedSymbol) != 0;
    visit([&] { return string_at(names, symbol.st_name); },
          static_cast<Bytes>(std::min<Offset>(symbol.st_size, kUnbounded)),
          constant  ? Space::kConstant
          : managed ? Space::kManaged
                    : Space::kGlobal,
          part_of(content, symbol.st_value, symbol.st_size));
  }
}

Result<std::vector<DeviceVariable>> cubin_variables(std::string_view bytes) {
  const Elf elf = GPUPROBE_TRY(Elf::read(MemorySource(bytes)));
  std::vector<DeviceVariable> variables;
  // Real cubins use each byte once. This stops symbols that point at the same bytes again.
  Offset copied = 0;
  const Offset most = 2 * bytes.size();
  for_each_cubin_variable(elf, bytes, [&](auto name, Bytes size, Space space, auto initial) {
    if (copied > most || (copied += name().size() + initial.size()) > most) return;
    variables.push_back({std::string(name()), size, space, std::string(initial)});
  });
  if (copied > most) return invalid("damaged: its variables overlap");
  return variables;
}

// The bits of one element: "12", "0f3F800000", "0d3FF0000000000000" or "1.5".
std::uint64_t bits_of(std::string_view element, bool floating, Bytes width) {
  const char* end = element.data() + element.size();
  if (element.size() > 2 && element[0] == '0' &&
      std::string_view("fFdD").find(element[1]) != std::string_view::npos) {
    std::uint64_t bits = 0;
    std::from_chars(element.data() + 2, end, bits, 16);
    return bits;
  }
  if (!floating) return ptx::parse_integer(element).value_or(0);
  double value = 0;
  std::from_chars(element.data(), end, value);
  return width == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                    : std::bit_cast<std::uint64_t>(value);
}

// A variable of PTX, split at its "=". An array without a length takes that of its initializer.
struct PtxVariable {
  explicit PtxVariable(const ptx::Variable& variable)
      : head(variable.text.substr(0, variable.text.find('='))),
        initializer(variable.text.substr(std::min(variable.text.size(), head.size() + 1))) {
    // parse_declaration would take the parenthesis of ".attribute(.managed)" for the name.
    const bool managed = head.find(".managed") != std::string_view::npos;
    if (const std::size_t close = head.rfind(')'); close != std::string_view::npos) {
      head.remove_prefix(close + 1);
    }
    space = variable.constant ? Space::kConstant : managed ? Space::kManaged : Space::kGlobal;
    declaration = ptx::parse_declaration(head);
    std::string_view rest = head;
    for (std::string_view token; !(token = ptx::take_token(rest)).empty();) {
      const std::string_view type = token.substr(token.rfind('.') + 1);
      if (!token.starts_with('.') || ptx::type_size(type) == 0) continue;
      width = ptx::type_size(type);
      floating = type == "f32" || type == "f64";
    }
    if (declaration.size == 0 && !initializer.empty()) {
      declaration.size = (std::ranges::count(initializer, ',') + 1) * width;
    }
  }

  std::string initial_bytes() const {
    std::string bytes;
    for (std::string_view element : split(initializer, ',')) {
      constexpr std::string_view kAround = "{} \t\r\n";
      element.remove_prefix(std::min(element.size(), element.find_first_not_of(kAround)));
      element = element.substr(0, element.find_first_of(kAround));
      if (element.empty() || std::ssize(bytes) + width > declaration.size) break;
      std::uint64_t bits = bits_of(element, floating, width);
      for (Bytes i = 0; i < width; ++i, bits >>= 8) bytes += static_cast<char>(bits);
    }
    return bytes;
  }

  std::string_view head;
  std::string_view initializer;
  ptx::Declaration declaration;
  Space space = Space::kGlobal;
  // Of one element. It is 0 for a texture, surface or sampler, which takes no memory.
  Bytes width = 0;
  bool floating = false;
};

}  // namespace

Result<std::vector<DeviceVariable>> read_variables(std::string_view image) {
  if (Elf::is_cubin(image)) return cubin_variables(image);
  const ptx::Module module = GPUPROBE_TRY(ptx::parse_module(image.substr(0, image.find('\0'))));
  std::vector<DeviceVariable> variables;
  for (const ptx::Variable& text : module.variables) {
    const PtxVariable variable(text);
    if (variable.width == 0) continue;
    variables.push_back({std::string(variable.declaration.name), variable.declaration.size,
                         variable.space, variable.initial_bytes()});
  }
  return variables;
}

Bytes module_globals(const Elf& cubin, std::string_view bytes) {
  Bytes total = 0;
  for_each_cubin_variable(cubin, bytes, [&](auto, Bytes size, Space space, auto) {
    if (space == Space::kGlobal) total = saturating_add(total, allocation_size(size));
  });
  return total;
}

Bytes module_globals(const ptx::Module& module) {
  Bytes total = 0;
  for (const ptx::Variable& text : module.variables) {
    const PtxVariable variable(text);
    if (variable.width == 0 || variable.space != Space::kGlobal) continue;
    total = saturating_add(total, allocation_size(variable.declaration.size));
  }
  return total;
}

}  // namespace gpuprobe
