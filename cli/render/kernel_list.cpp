#include "cli/render/kernel_list.hpp"

namespace gpuprobe {
namespace {

// The widths are fixed, so that a row can be printed before the next is known.
std::string row(std::string_view arch, const std::array<std::string, 5>& numbers,
                std::string_view name) {
  constexpr std::size_t kArchWidth = 12;
  constexpr std::array<std::size_t, 5> kWidths{9, 8, 8, 13, 8};
  std::string text(arch);
  text.resize(std::max(kArchWidth, text.size()), ' ');
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    text.append(std::max(kWidths[i], numbers[i].size() + 1) - numbers[i].size(), ' ') += numbers[i];
  }
  return text.append("  ").append(name).append(1, '\n');
}

std::string remarks(const Kernel& kernel) {
  std::vector<std::string> all;
  if (kernel.required_block) all.push_back(cat("block ", to_text(*kernel.required_block)));
  if (kernel.cluster) all.push_back(cat("cluster ", to_text(*kernel.cluster)));
  if (kernel.unbounded_stack) all.emplace_back("unbounded stack");
  if (kernel.null_call) all.emplace_back("null call");
  if (kernel.dropped_code) all.emplace_back("dropped code");
  if (kernel.unlinked) all.emplace_back("not linked");
  return all.empty() ? "" : cat("  [", join(all, ", "), ']');
}

}  // namespace

void KernelList::add(const Kernel& kernel, const std::string& file) {
  ++size_;
  if (session_.json) return json_.add(kernel, file == path_ ? "" : file);
  if (size_ == 1) {
    session_.print(
        row("ARCH", {"REGISTERS", "SHARED", "STACK", "MAX THREADS", "PARAMS"}, "KERNEL"));
  }
  if (file != file_) session_.print(cat('\n', printable(file_ = file), ":\n"));
  const auto number = [](const std::optional<Count>& value) { return value ? cat(*value) : "?"; };
  session_.print(row(kernel.arch,
                     {number(kernel.registers), number(kernel.static_shared), number(kernel.stack),
                      number(kernel.max_threads), number(kernel.parameter_bytes)},
                     printable(kernel.demangled) + remarks(kernel)));
}

void KernelList::finish(const Inspection& inspection) {
  if (session_.json) return json_.finish(inspection);
  session_.print(cat('\n', counted(size_, "kernel image"),
                     "; targets: ", join(inspection.images, ", "), '\n'));
  if (!inspection.stored) return;
  session_.print(cat("Stored ", printable(inspection.build.value_or("")), " with ",
                     counted(*inspection.stored, "new record"), " in ",
                     inspection.store.value_or(""), '\n'));
}

}  // namespace gpuprobe
