#pragma once

#include <gpuprobe/types/basic.hpp>
#include <gpuprobe/types/code_traits.hpp>

namespace gpuprobe {

// A described kernel was typed in, or read from a driver handle: it is taken to load on any GPU.
enum class ImageKind { kDescribed, kCubin, kPtx };
constexpr auto words_of(ImageKind) { return std::array{"described", "cubin", "ptx"}; }

// A kernel parameter that the code always uses as the address of aligned data.
struct PointerNeed {
  Count parameter = 0;
  Bytes alignment = 0;
  // The pointer plus this offset must be aligned.
  Bytes offset = 0;
};
GPUPROBE_FIELDS(PointerNeed, parameter, alignment, offset)

// How Triton launches a kernel of its cache.
struct TritonLaunch {
  Threads threads = 0;
  Bytes dynamic_shared = 0;
  Dim3 cluster;
};
GPUPROBE_FIELDS(TritonLaunch, threads, dynamic_shared, cluster)

// One kernel as compiled for one target. An absent resource is unknown.
struct Kernel {
  std::string name;
  std::string demangled;
  // "sm_90a" for a cubin, "compute_90" for PTX.
  std::string arch;
  std::optional<Registers> registers;
  std::optional<Bytes> static_shared;
  // Per thread, callees included.
  std::optional<Bytes> stack;
  // As the driver reports it: the launch bounds, lowered by register use.
  std::optional<Threads> max_threads;
  // A hash of the name, target, code and resources. Empty when the code is not known.
  std::string id;
  ImageKind image = ImageKind::kDescribed;
  // From __launch_bounds__.
  std::optional<Threads> launch_bounds;
  // From .reqntid or __block_size__.
  std::optional<Dim3> required_block;
  // From __cluster_dims__.
  std::optional<Dim3> cluster;
  // The kernel must be launched in clusters.
  bool explicit_cluster = false;
  std::optional<Count> max_cluster_size;
  std::optional<Bytes> parameter_bytes;
  std::optional<Count> barriers;
  // 90 for PTX ISA 9.0.
  std::optional<Count> ptx_version;
  // The CUDA that compiled it: 13000 for 13.0.
  std::optional<Count> toolkit;
  // The compiler could not size the stack, as with recursion.
  bool unbounded_stack = false;
  // The function that calls address 0, which is what nvcc makes of a call to host-only code.
  std::optional<std::string> null_call;
  std::vector<PointerNeed> pointers;
  std::optional<CodeTraits> traits;
  // Separately compiled and not yet linked, so its resources may still grow.
  bool unlinked = false;
  // Its PTX never returns: the optimiser dropped code whose behaviour is undefined.
  bool dropped_code = false;
  // Where it was read. The driver picks one image for each module, and a name may be in several.
  Count module = 0;
  // The targets of its module that were compiled without this kernel.
  std::vector<std::string> absent_from;
  // From __block_size__: the grid of a launch counts clusters, and not blocks.
  bool grid_counts_clusters = false;
  // It calls the CUDA runtime from the device, as dynamic parallelism does.
  bool device_runtime = false;
  // It calls cudaGraphLaunch.
  bool launches_graphs = false;
  // A bound of its own on occupancy, as tensor memory sets.
  std::optional<Count> max_blocks_per_sm;
  // The CUDA that a driver needs to unpack its image: 12040 for zstd.
  std::optional<Count> compression_cuda;
  // What its module's __device__ variables take, each rounded as an allocation is.
  Bytes module_globals = 0;
  // It can reach printf or assert, whose support takes device memory.
  bool calls_printf = false;
  // It can reach malloc, which takes the device heap.
  bool calls_malloc = false;
  // Modules with the same number come from one large library, or from one file or folder and hold
  // the same kernels. Those that share no target are alternatives, of which a program loads one.
  std::optional<Count> module_family;
  std::optional<TritonLaunch> triton;
  // Its code only returns.
  bool empty = false;
  // Its file holds so much GPU code that it is taken to choose its kernels by architecture.
  bool in_large_library = false;
};
GPUPROBE_FIELDS(Kernel, name, demangled, arch, registers, static_shared, stack, max_threads, id,
                image, launch_bounds, required_block, cluster, explicit_cluster, max_cluster_size,
                parameter_bytes, barriers, ptx_version, toolkit, unbounded_stack, null_call,
                pointers, traits, unlinked, dropped_code, module, absent_from, grid_counts_clusters,
                device_runtime, launches_graphs, max_blocks_per_sm, compression_cuda,
                module_globals, calls_printf, calls_malloc, module_family, triton, empty,
                in_large_library)

// Kernels that follow one another in a build, and that were read from the same image.
struct BinaryPart {
  Count kernels = 0;
  // Only the fields that depend on the file, such as `arch`, `module` and `toolkit`.
  Kernel place;
};
GPUPROBE_FIELDS(BinaryPart, kernels, place)

enum class Installer { kNone, kPip, kConda };
constexpr auto words_of(Installer) { return std::array{"none", "pip", "conda"}; }

// Kernels that follow one another in a build, and that one file of a package holds.
struct PackagedFile {
  Count kernels = 0;
  std::string path;
  std::string package;
  std::string version;
  Installer installer = Installer::kNone;
};
GPUPROBE_FIELDS(PackagedFile, kernels, path, package, version, installer)

// One build of a program: a file, archive or folder that holds kernels. `name` is the program's.
struct Binary {
  // A hash of its device code.
  std::string id;
  std::string name;
  // Its targets, spelled as Kernel's `arch`.
  std::vector<std::string> images;
  // The ids of its kernels.
  std::vector<std::string> kernels;
  // In the order of `kernels`.
  std::vector<BinaryPart> parts;
  // In the same order, for a wheel or an environment.
  std::vector<PackagedFile> files;
};
GPUPROBE_FIELDS(Binary, id, name, images, kernels, parts, files)

}  // namespace gpuprobe
