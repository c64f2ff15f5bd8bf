#include "core/kernel/traits.hpp"

namespace gpuprobe {

std::optional<CodeTraits> read_traits(std::string_view code, int sm) {
  constexpr Count kInstructionBytes = 16;
  if (sm < 70) return std::nullopt;
  return CodeTraits{.instructions = std::ssize(code) / kInstructionBytes};
}

}  // namespace gpuprobe
