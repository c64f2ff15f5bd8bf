#include "core/kernel/identity.hpp"

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {

std::string identify(const Kernel& kernel, int sm, std::string_view code) {
  std::string facts = cat(kernel.name, ' ', name_of(kernel.image), sm, ' ', code,
                          kernel.explicit_cluster ? " clustered" : "");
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
