#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>

namespace gpuprobe {

// One C++11 header, with no includes, that solves the spec for the device that a program runs on.
// It finds the values that fit() calls "ok", and nothing where fit() is unsure.
Result<std::string> emit_header(const Spec& spec);

}  // namespace gpuprobe
