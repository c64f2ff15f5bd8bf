#pragma once

#include "run/dry/gpu/handles.hpp"
#include "run/dry/gpu/work.hpp"

// An array is held as rows of linear memory. The runtime's handle is the driver's.
struct CUarray_st {
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  cudaChannelFormatDesc channels;
  gpuprobe::Bytes element;
  gpuprobe::dry::Rows rows;
};

// Copies and fills, checked and brought into one form. Streams and graph nodes both take these.
namespace gpuprobe::dry {

Handles<CUarray_st>& arrays();
// `x` counts bytes.
Rows rows_of_array(const void* array, std::size_t x, std::size_t y, std::size_t z = 0);

CopyWork make_copy(const Rows& target, const Rows& source, const Box& box,
                   int kind = cudaMemcpyDefault);
CopyWork make_copy(const CUDA_MEMCPY3D& copy);
CopyWork make_copy(const cudaMemcpy3DParms& copy);

// Rows of `box.x` elements of `element` bytes.
FillWork make_fill(const Rows& target, Box box, unsigned value, Bytes element = 1);
FillWork make_fill(const CUDA_MEMSET_NODE_PARAMS& fill);

// The device address within a variable that the runtime knows by its host address.
Rows symbol_rows(const void* symbol, std::size_t offset);

}  // namespace gpuprobe::dry
