#include "proto/descriptors.hpp"

asm(".section .rodata\n"
    "gpuprobe_descriptors: .incbin \"" GPUPROBE_DESCRIPTORS
    "\"\n"
    "gpuprobe_descriptors_end:\n"
    ".previous\n");
extern "C" [[gnu::visibility("hidden")]] const char gpuprobe_descriptors[],
    gpuprobe_descriptors_end[];

namespace gpuprobe {

std::string_view proto_descriptors() { return {gpuprobe_descriptors, gpuprobe_descriptors_end}; }

}  // namespace gpuprobe
