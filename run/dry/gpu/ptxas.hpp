#pragma once

#include <gpuprobe/result.hpp>
#include <string_view>

namespace gpuprobe::dry {

// Does the work of the driver's compiler with ptxas, for the card, and keeps the result for later
// runs. The cubin holds `kernel`, and may lack the others. `suffix` is that of the PTX's target.
// The error is kInvalid if a ptxas that knows both the card and the PTX's version refused the text.
Result<std::string> compile_ptx(std::string_view ptx, char suffix, const std::string& kernel);

}  // namespace gpuprobe::dry
