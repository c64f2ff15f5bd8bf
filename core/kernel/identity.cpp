#include "core/kernel/identity.hpp"

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

// Numba puts a counter in each name, as the ABI tag "B2v7" before its flags' tag. It changes
// whenever a notebook's cell is run again, and the code does not.
std::string without_numba_counter(std::string name) {
  constexpr std::string_view kDigits = "0123456789";
  for (std::size_t tag = name.find('B'); name.starts_with("_Z") && tag != std::string::npos;
       tag = name.find('B', tag + 1)) {
    if (tag + 2 >= name.size() || name[tag + 2] != 'v') continue;
    const std::size_t end = name.find_first_not_of(kDigits, tag + 3);
    if (end == std::string::npos || name[end] != 'B') continue;
    const std::size_t length = end - tag - 2;
    if (length > 1 && kDigits.find(name[tag + 1]) == length) return name.erase(tag, end - tag);
  }
  return name;
}

}  // namespace

std::string identify(const Kernel& kernel, int sm, std::string_view code) {
  std::string facts = cat(without_numba_counter(kernel.name), ' ', name_of(kernel.image), sm, ' ',
                          code, kernel.explicit_cluster ? " clustered" : "");
  for (const auto& number :
       {kernel.registers, kernel.static_shared, kernel.stack, kernel.launch_bounds,
        kernel.max_cluster_size, kernel.parameter_bytes, kernel.barriers}) {
    facts += ' ';
    if (number) facts += Piece(*number).text();
  }
  for (const auto& dimensions : {kernel.required_block, kernel.cluster}) {
    facts += ',';
    if (dimensions) facts += to_text(*dimensions);
  }
  return hash_of(facts);
}

}  // namespace gpuprobe
