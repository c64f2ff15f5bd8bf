#pragma once

#include <gpuprobe/layout.hpp>
#include <gpuprobe/result.hpp>
#include <span>

#include "core/rules/judgement.hpp"

namespace gpuprobe {

void check_alignment(const Subject& subject, Judgement& judgement);

// "[NAME=]TYPE@ADDRESS[,pitch=BYTES][,texture][,parameter=INDEX]", such as "float4@0x7f0004".
Result<Pointer> parse_pointer(std::string_view text);

// alignment_layout.cpp
// An array in dynamic shared memory.
struct SharedArray {
  // As it was typed.
  std::string name;
  ArrayShape shape;
  // Where the program puts it; absent to have it placed.
  std::optional<Bytes> offset;
};

// "TYPE[:COUNT][@OFFSET]", such as "int64:3".
Result<SharedArray> parse_array(std::string_view text);

struct SharedLayout {
  std::vector<Bytes> offsets;
  Bytes size = 0;
  // The offsets that were given and are not safe.
  std::vector<Finding> findings;
};
GPUPROBE_FIELDS(SharedLayout, offsets, size, findings)

constexpr std::size_t kMostSharedArrays = 256;

// Checks the arrays that have an offset, and places each other one after all before it. With
// `pack`, the most aligned go first, which leaves no padding.
Result<SharedLayout> lay_out(std::span<const SharedArray> arrays, bool pack = false);

}  // namespace gpuprobe
