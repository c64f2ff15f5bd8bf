#pragma once

#include "run/guard/guard.hpp"

// For --as: these rewrite the answers to a program's questions. Each only ever lowers a limit, so
// that what the program then asks for still works on the real GPU.
namespace gpuprobe {

void disguise_attribute(const Profile& card, int attribute, int& value);

// `properties` is a cudaDeviceProp of any runtime, which `function` has filled in for the GPU
// `real`.
void disguise_properties(const Profile& card, const Profile& real, std::string_view function,
                         void* properties);

void disguise_total_memory(const Profile& card, std::size_t& total);
// The program is told only of memory that the card is sure to have.
void disguise_free_memory(const GpuMemory& card, const ProgramMemory& held, std::size_t& free);

void disguise_occupancy(const KnownKernel& kernel, Threads block, Bytes shared, int& blocks);
void disguise_full_grid(const KnownKernel& kernel, Threads block, Bytes shared, int& grid);

}  // namespace gpuprobe
