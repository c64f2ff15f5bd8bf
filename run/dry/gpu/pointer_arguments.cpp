#include "run/dry/gpu/pointer_arguments.hpp"

#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "run/dry/gpu/gpu.hpp"

namespace gpuprobe::dry {
namespace {

// Whether each parameter is a pointer, as "void scale<1, 2>(float*, pair<int, int>)" declares it.
std::vector<bool> declared_pointers(std::string_view demangled) {
  std::vector<bool> pointers;
  if (!demangled.ends_with(')')) return pointers;
  int depth = 0;
  for (std::size_t i = demangled.size() - 1; i > 0; --i) {
    const char letter = demangled[i];
    depth += letter == ')' || letter == '>' ? 1 : letter == '(' || letter == '<' ? -1 : 0;
    if (depth == 0) break;
    if (depth == 1 && (letter == ',' || i + 1 == demangled.size())) {
      pointers.insert(pointers.begin(), demangled[i - 1] == '*');
    }
  }
  return pointers;
}

cudaError_t fault_from_null(const CUfunc_st& function, const KernelWork& work) {
  const Kernel& kernel = function.kernel;
  const std::vector<ParameterPlace> places =
      function.parameters.value_or(std::vector<ParameterPlace>{});
  std::vector<bool> is_pointer = declared_pointers(kernel.demangled);
  is_pointer.resize(places.size());
  for (const PointerNeed& need : kernel.pointers) {
    if (need.parameter < std::ssize(places)) is_pointer[need.parameter] = true;
  }
  bool may_be_null = !function.parameters;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto [offset, size] = places[i];
    for (Bytes word = 0; word + 8 <= size; word += 8) {
      if (load<Address>(work.arguments, offset + word) != 0) continue;
      may_be_null = true;
      if (!is_pointer[i]) continue;
      gpu().memory.report_null_pointer(function.title(), work.shape.launch());
      return cudaErrorIllegalAddress;
    }
  }
  if (may_be_null) {
    witness().doubt(cat(function.title(),
                        " may have been given the null pointer from an allocation that failed"));
  }
  return cudaSuccess;
}

void report_if_misaligned(const CUfunc_st& function, const KernelWork& work,
                          const PointerNeed& need) {
  const auto address =
      load<Address>(work.arguments, function.parameters.value().at(need.parameter).offset);
  if (address == 0 || (address + need.offset) % need.alignment == 0) return;
  const Pointer pointer{.name = cat("parameter ", need.parameter),
                        .address = static_cast<Count>(address),
                        .parameter = need.parameter};
  for (Finding& finding :
       check_launch(gpu().card.profile, function.kernel, {.pointers = {pointer}}).findings) {
    if (!is(finding, FindingKind::kAlignment)) continue;
    witness().report({.finding = std::move(finding),
                      .subject = function.title(),
                      .launch = work.shape.launch()});
  }
}

}  // namespace

cudaError_t fault_from_pointers(const CUfunc_st& function, const KernelWork& work) {
  for (const PointerNeed& need : function.kernel.pointers) {
    if (function.parameters) report_if_misaligned(function, work, need);
  }
  return gpu().memory.has_unnoticed_failure() ? fault_from_null(function, work) : cudaSuccess;
}

}  // namespace gpuprobe::dry
