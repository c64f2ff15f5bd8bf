#pragma once

#include "run/guard/guard.hpp"

// For --as: these rewrite the answers to a program's questions. Each only ever lowers a limit, so
// that what the program then asks for still works on the real GPU.
namespace gpuprobe {

void disguise_attribute(const Profile& card, int attribute, int& value);

// `properties` is a cudaDeviceProp of any runtime.
void disguise_properties(const Profile& card, CUdevice device, void* properties);

// Either may be null.
void disguise_memory(const Profile& card, Bytes allocated, std::size_t* free, std::size_t* total);

void disguise_occupancy(const KnownKernel& kernel, Threads block, Bytes shared, int& blocks);
void disguise_full_grid(const KnownKernel& kernel, Threads block, Bytes shared, int& grid);

}  // namespace gpuprobe
