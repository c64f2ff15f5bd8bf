#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <optional>
#include <string_view>

namespace gpuprobe {

// For JSON that other programs or versions wrote, whose unknown fields must be passed over.
// Calls visit(path, value) for each text, number and truth value, and with no value at the end of
// each object. A path is the keys that lead there, as in "/results/gpu"; lists add nothing to it.
using JsonVisitor =
    std::function<void(std::string_view path, std::optional<std::string_view> value)>;
Result<> walk_json(std::string_view text, const JsonVisitor& visit);

}  // namespace gpuprobe
