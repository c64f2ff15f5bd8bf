#pragma once

#include <string_view>

// What `gpuprobe run --dry` gives the command.
namespace gpuprobe::dry {

// Names the folder of facades, which all of a command's runs share.
constexpr const char* kFacadesVariable = "GPUPROBE_DRY_FACADES";
// A link in that folder, to the library of stand-ins.
constexpr const char* kStandInsName = "libgpuprobe_dry.so";
constexpr const char* kAuditName = "libgpuprobe_dry_audit.so";
// Below that folder: the runtimes for a program whose own is not installed.
constexpr std::string_view kSpareRuntimes = "/spare";

constexpr std::string_view kDriverName = "libcuda.so.1";
constexpr std::string_view kNvmlName = "libnvidia-ml.so.1";

}  // namespace gpuprobe::dry

// In libgpuprobe_dry.so. Writes the facades that need no real library, and returns 0 or an errno.
extern "C" [[gnu::visibility("default")]] int gpuprobe_dry_write_facades(const char* folder);
