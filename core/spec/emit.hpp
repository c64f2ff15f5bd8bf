#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>
#include <span>

namespace gpuprobe {

// One C++11 header, with no includes, that solves the spec for the device that a program runs on.
// It finds the values that resolve() calls "ok" with these choices, and nothing where that is
// unsure.
Result<std::string> emit_header(const Spec& spec, std::span<const Choice> choices = {});

}  // namespace gpuprobe
