#include "core/kernel/cubin.hpp"

#include <unordered_map>

#include "core/base/hash.hpp"
#include "core/base/numbers.hpp"
#include "core/kernel/call_graph.hpp"
#include "core/kernel/cubin_info.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/device_calls.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/identity.hpp"
#include "core/kernel/ptx.hpp"
#include "core/kernel/text_search.hpp"
#include "core/kernel/traits.hpp"
#include "core/kernel/variables.hpp"
#include "core/rules/occupancy.hpp"

namespace gpuprobe {
namespace {

constexpr unsigned char kEntryPoint = 0x10;
// From 9.0 a linked kernel's shared section also counts the bytes that the driver reserves.
constexpr Bytes kReservedShared = 1024;

// The sections named after one function.
struct OwnSections {
  std::string_view info;
  std::string_view constants;
  Offset shared = 0;
};

// Whether the code sets the stack pointer and exits, which is all that an empty kernel compiles to.
// NVIDIA does not document the encodings; they were read off empty kernels for sm_52 to sm_120.
bool only_exits(std::string_view code, int sm) {
  if (sm >= 70) {
    constexpr std::uint16_t kExit = 0x794d;
    constexpr std::uint16_t kBranch = 0x7947;
    // sm_70 also has a shuffle that never runs, before or after the stack pointer is set.
    constexpr std::uint16_t kDisabledShuffle = 0xf389;
    const auto opcode = [&](Offset index) { return load<std::uint16_t>(code, index * 16); };
    const Offset first = opcode(0) == kDisabledShuffle ? 1 : 0;
    const Offset exit = first == 1 || opcode(1) == kDisabledShuffle ? 2 : 1;
    const bool sets_stack_pointer = load<std::uint8_t>(code, first * 16 + 2) == 1;
    return sets_stack_pointer && opcode(exit) == kExit && opcode(exit + 1) == kBranch;
  }
  constexpr std::uint64_t kNop = 0x50b0000000070f00;
  constexpr std::uint64_t kExit = 0xe30000000007000f;
  // Every fourth word holds scheduling bits, and the first instruction sets the stack pointer.
  for (Offset at = 16; at < code.size(); at += at % 32 == 24 ? 16 : 8) {
    if (load<std::uint64_t>(code, at) != kNop) return load<std::uint64_t>(code, at) == kExit;
  }
  return false;
}

class CubinReader {
 public:
  CubinReader(std::string_view bytes, const Elf& elf, const ReadOptions& options,
              Allowance& allowance)
      : bytes_(bytes),
        elf_(elf),
        options_(options),
        allowance_(allowance),
        unread_(4 * bytes.size()) {}

  Result<std::vector<Kernel>> read() {
    GPUPROBE_TRY(index_sections());
    GPUPROBE_TRY(read_target());
    std::vector<Kernel> kernels;
    if (options_.sm && *options_.sm != target_.sm) return kernels;
    const std::size_t count = symbols_.size() / sizeof(Elf64_Sym);
    functions_.resize(count);
    code_hashes_.resize(count);
    GPUPROBE_TRY(read_module_info(module_info_, functions_));
    CallGraph graph(count, allowance_);
    for (Offset at = 0; at + 8 <= calls_.size(); at += 8) {
      graph.add_call(load<std::uint32_t>(calls_, at), load<std::uint32_t>(calls_, at + 4));
    }
    for (std::uint32_t index = 0; index < count; ++index) {
      const Elf64_Sym entry = symbol(index);
      if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || (entry.st_other & kEntryPoint) == 0) continue;
      if (entry.st_shndx == SHN_UNDEF) continue;
      const std::string_view name = GPUPROBE_TRY(count_read(string_at(names_, entry.st_name)));
      if (!options_.name.empty() && name != options_.name) continue;
      if (kernels.size() == kMostFunctions) return too_many_functions();
      kernels.push_back(GPUPROBE_TRY(read_kernel(name, GPUPROBE_TRY(graph.reach(index)))));
      GPUPROBE_TRY(allowance_.describe(kernels.back()));
    }
    if (kernels.empty()) return kernels;
    const Bytes globals = module_globals(elf_, bytes_);
    for (Kernel& kernel : kernels) kernel.module_globals = globals;
    GPUPROBE_TRY(add_debug_facts(kernels));
    return kernels;
  }

 private:
  std::string_view content(const Elf64_Shdr& section) const {
    const bool inside = MemorySource(bytes_).holds(section.sh_offset, section.sh_size);
    return inside ? bytes_.substr(section.sh_offset, section.sh_size) : std::string_view{};
  }

  // Counts bytes against a budget. Real cubins use each byte about once, but a crafted one could
  // point at the same bytes millions of times.
  Result<std::string_view> count_read(std::string_view piece) {
    if (piece.size() > unread_) return invalid("damaged: its sections overlap");
    unread_ -= piece.size();
    return piece;
  }

  Result<> index_sections() {
    own_.reserve(elf_.sections().size() / 2);
    for (const Elf64_Shdr& section : elf_.sections()) {
      std::string_view name = GPUPROBE_TRY(count_read(elf_.name_of(section)));
      const auto strip = [&](std::string_view prefix) {
        if (!name.starts_with(prefix)) return false;
        name.remove_prefix(prefix.size());
        return true;
      };
      if (strip(".nv.shared.")) {
        own_[name].shared = section.sh_size;
        continue;
      }
      const std::string_view bytes = content(section);
      const bool needed = section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB ||
                          name.starts_with(".text.") || name.starts_with(".nv.info");
      if (needed && bytes.size() != section.sh_size) {
        return ByteSource::truncated(cat("section ", quoted(name)));
      }
      if (section.sh_type == SHT_SYMTAB && section.sh_link < elf_.sections().size()) {
        symbols_ = bytes;
        names_ = content(elf_.sections()[section.sh_link]);
      }
      if (section.sh_type == SHT_SYMTAB_SHNDX) large_indices_ = bytes;
      if (name == ".nv.info") module_info_ = bytes;
      if (name == ".nv.compat") compatibility_ = bytes;
      if (name == ".nv.callgraph") calls_ = bytes;
      if (name == ".note.nv.tkinfo") tool_note_ = bytes;
      if (name.starts_with(".nv_debug_ptx_txt"))
        debug_ptx_.push_back(GPUPROBE_TRY(count_read(bytes)));
      if (strip(".nv.info.")) {
        own_[name].info = bytes;
      } else if (strip(".nv.constant2.")) {
        own_[name].constants = bytes;
      }
    }
    if (symbols_.empty()) return invalid("damaged: the cubin has no symbol table");
    return {};
  }

  Result<> read_target() {
    const Elf64_Ehdr& header = elf_.header();
    const int abi = header.e_ident[EI_ABIVERSION];
    if (abi > 8) return invalid("cubin format ", abi, " is newer than this gpuprobe reads");
    target_.sm = static_cast<int>((abi == 8 ? header.e_flags >> 8 : header.e_flags) & 0xff);
    if (target_.sm < 10) return invalid("damaged: the cubin names no architecture");
    // Only the compiler's recorded command line tells a family target from a plain one.
    if (tool_note_.find(cat("-arch sm_", target_.sm, "f ")) != std::string_view::npos) {
      target_.suffix = 'f';
    }
    const bool flagged = (header.e_flags & (abi == 8 ? 0x8 : 0x800)) != 0 && target_.sm >= 90;
    if (flagged || GPUPROBE_TRY(is_architecture_specific(compatibility_))) target_.suffix = 'a';
    return {};
  }

  Elf64_Sym symbol(Offset index) const {
    return load<Elf64_Sym>(symbols_, index * sizeof(Elf64_Sym));
  }

  const Elf64_Shdr* code_section(Offset function) const {
    Offset index = symbol(function).st_shndx;
    if (index == SHN_XINDEX) index = load<std::uint32_t>(large_indices_, function * 4);
    return index != SHN_UNDEF && index < elf_.sections().size() ? &elf_.sections()[index] : nullptr;
  }

  // Hashes the function's instructions, and the constants that the compiler moved out of them.
  Result<std::string_view> code_hash(Offset function) {
    std::string& hash = code_hashes_[function];
    const Elf64_Shdr* section = code_section(function);
    if (hash.empty() && section != nullptr) {
      hash = hash_of(GPUPROBE_TRY(count_read(content(*section))));
      const auto own = own_.find(string_at(names_, symbol(function).st_name));
      if (own != own_.end()) hash += hash_of(GPUPROBE_TRY(count_read(own->second.constants)));
    }
    return std::string_view(hash);
  }

  Result<Kernel> read_kernel(std::string_view name, const CallGraph::Reach& reach) {
    const Elf64_Shdr* code = code_section(reach.functions.front());
    const auto own = own_.find(name);
    if (code == nullptr || own == own_.end() || own->second.info.empty()) {
      return invalid("damaged: kernel ", quoted(name), " lacks its code or attributes");
    }
    const FunctionInfo& function = functions_[reach.functions.front()];
    Kernel kernel{.name = std::string(name), .arch = to_text(target_), .image = ImageKind::kCubin};
    if (options_.demangle) kernel.demangled = demangle(kernel.name);
    kernel.unlinked = elf_.header().e_type == ET_REL;
    // Older compilers keep the registers and barriers in the code section's header.
    kernel.registers = function.registers;
    if (!kernel.registers && code->sh_info >> 24 != 0) kernel.registers = code->sh_info >> 24;
    kernel.barriers = static_cast<Count>(code->sh_flags >> 20 & 0x1f);
    kernel.stack = function.stack;
    kernel.unbounded_stack = function.unbounded_stack || reach.recursive;
    kernel.static_shared = static_cast<Bytes>(std::min<Offset>(own->second.shared, kUnbounded));
    if (target_.sm >= 90 && !kernel.unlinked && kernel.static_shared >= kReservedShared) {
      *kernel.static_shared -= kReservedShared;
    }
    kernel.empty = only_exits(content(*code), target_.sm);
    kernel.parameter_bytes = 0;
    GPUPROBE_TRY(read_kernel_info(GPUPROBE_TRY(count_read(own->second.info)), kernel));
    set_max_threads(kernel);
    std::string hashes;
    for (const Offset callee : reach.functions) hashes += GPUPROBE_TRY(code_hash(callee));
    for (const Offset callee : std::span(reach.functions).subspan(1))
      note_device_call(string_at(names_, symbol(callee).st_name), kernel);
    kernel.id = identify(kernel, target_.sm, hashes);
    if (options_.traits) kernel.traits = read_traits(content(*code), target_.sm);
    return kernel;
  }

  void set_max_threads(Kernel& kernel) const {
    const Architecture* architecture = find_architecture(target_.capability());
    if (architecture == nullptr || !kernel.registers) return;
    kernel.max_threads = std::min(Multiprocessor{*architecture}.max_threads(*kernel.registers),
                                  kernel.launch_bounds.value_or(kUnbounded));
  }

  // A -G or -lineinfo cubin carries its PTX, with NULs for line ends. A linked one has a section
  // for each source file, and reading them as one follows calls between files. PTX that does not
  // parse is no error, since tools strip parts of it.
  Result<> add_debug_facts(std::vector<Kernel>& kernels) const {
    if (debug_ptx_.empty()) return {};
    std::string text;
    for (const std::string_view section : debug_ptx_) text.append(section) += '\n';
    std::replace(text.begin(), text.end(), '\0', '\n');
    const auto sources = read_ptx(text, {.name = options_.name,
                                         .pointers = options_.pointers,
                                         .demangle = false,
                                         .allowance = &allowance_});
    if (sources) add_ptx_facts(*sources, kernels);
    if (!sources && allowance_.spent()) return sources.error();
    return {};
  }

  std::string_view bytes_;
  const Elf& elf_;
  const ReadOptions& options_;
  Allowance& allowance_;
  Offset unread_;
  Target target_;
  std::string_view symbols_, names_, large_indices_, module_info_, compatibility_, calls_;
  std::string_view tool_note_;
  std::vector<std::string_view> debug_ptx_;
  std::unordered_map<std::string_view, OwnSections> own_;
  // By symbol.
  std::vector<FunctionInfo> functions_;
  std::vector<std::string> code_hashes_;
};

}  // namespace

// NVIDIA's tools write the section names first, and those include each kernel's. The symbols' names
// follow, and both tables start like this.
constexpr std::string_view kNameTable("\0.shstrtab\0", 11);

std::optional<std::size_t> hash_kernel_names(std::string_view start) {
  start.remove_prefix(std::min(start.size(), sizeof(Elf64_Ehdr)));
  if (!start.starts_with(kNameTable)) return std::nullopt;
  start.remove_prefix(kNameTable.size());
  std::size_t sum = 0;
  for (std::size_t end = start.find('\0'); end != start.npos; end = start.find('\0')) {
    const std::string_view name = start.substr(0, end);
    // Kernels have a section for their parameters, and other functions do not.
    constexpr std::string_view kParameters = ".nv.constant0.";
    if (name.starts_with(kParameters))
      sum += std::hash<std::string_view>{}(name.substr(kParameters.size()));
    if (start.substr(end).starts_with(kNameTable)) return sum;
    start.remove_prefix(end + 1);
  }
  return std::nullopt;
}

std::optional<bool> may_hold_kernel(std::string_view start, std::string_view name) {
  start.remove_prefix(std::min(start.size(), sizeof(Elf64_Ehdr)));
  if (!start.starts_with(kNameTable)) return true;
  const std::size_t end =
      find_where(start, 0, [](Letters here, Letters) { return (here != 0) & (here < ' '); });
  const std::string_view names = start.substr(0, end);
  if (memmem(names.data(), names.size(), name.data(), name.size()) != nullptr) return true;
  return end == start.npos ? std::nullopt : std::optional(false);
}

Result<std::vector<Kernel>> read_cubin(std::string_view bytes, const ReadOptions& options) {
  if (!Elf::is_cubin(bytes)) return invalid("not a cubin");
  const Result<Elf> elf = Elf::read(MemorySource(bytes));
  // A host file of another class is passed over, but a cubin must not be.
  if (!elf) return invalid(elf.error().message);
  Allowance own(bytes.size());
  return CubinReader(bytes, *elf, options, options.allowance ? *options.allowance : own).read();
}

}  // namespace gpuprobe
