#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

enum class Source { kImported, kProbed, kCatalog, kArchitecture };
constexpr auto words_of(Source) {
  return std::array{"imported", "probed", "catalog", "architecture"};
}

// The least and the most that an estimated fact can be.
struct Range {
  Count low = 0;
  Count high = 0;

  constexpr bool exact() const { return low == high; }
  friend constexpr bool operator==(Range a, Range b) { return a.low == b.low && a.high == b.high; }
};
GPUPROBE_FIELDS(Range, low, high)

// What is known of one GPU. An absent fact is unknown.
struct Profile {
  std::string name;
  std::optional<ComputeCapability> compute_capability;
  // Where the facts came from, except those listed in `sources`.
  Source source = Source::kImported;
  std::optional<std::string> uuid;
  std::optional<Count> index;
  // The machine that probed it.
  std::optional<std::string> node;
  std::optional<std::string> driver_version;
  // The newest CUDA that the driver runs: 13000 for 13.0.
  std::optional<Count> cuda_version;
  std::optional<Count> multiprocessors;
  std::optional<Bytes> global_memory;
  // Of this moment; never stored.
  std::optional<Bytes> free_memory;
  std::optional<Bytes> shared_per_block;
  std::optional<Bytes> shared_per_block_optin;
  std::optional<Bytes> shared_per_multiprocessor;
  std::optional<Bytes> reserved_shared_per_block;
  std::optional<Registers> registers_per_block;
  std::optional<Registers> registers_per_multiprocessor;
  std::optional<Registers> max_registers_per_thread;
  std::optional<Threads> warp_size;
  std::optional<Threads> max_threads_per_block;
  std::optional<Threads> max_threads_per_multiprocessor;
  std::optional<Count> max_blocks_per_multiprocessor;
  std::optional<Dim3> max_block;
  std::optional<Dim3> max_grid;
  std::optional<Bytes> texture_alignment;
  std::optional<Bytes> texture_pitch_alignment;
  std::optional<Bytes> max_pitch;
  std::optional<Bytes> constant_memory;
  std::optional<Bytes> l2_cache;
  std::optional<bool> cooperative_launch;
  std::optional<bool> cluster_launch;
  // The driver ends kernels that run for long.
  std::optional<bool> watchdog;
  std::optional<bool> integrated;
  // The facts that were filled in from elsewhere, by field name.
  std::map<std::string, Source> sources;
  // Every CU_DEVICE_ATTRIBUTE of a probed GPU, in lower case without that prefix. Other GPUs have
  // clock_rate, memory_clock_rate and global_memory_bus_width where those are known.
  std::map<std::string, std::int64_t> attributes;
  // The document that a catalog entry rests on.
  std::optional<std::string> reference;
  // What the reader should know, such as which variant an ambiguous name was taken to mean.
  std::vector<std::string> notes;
  // Set where the total that the driver gives to programs is an estimate.
  std::optional<Range> memory_range;
  // Set where the count is an estimate. `multiprocessors` is then its low end.
  std::optional<Range> multiprocessor_range;
  // What the driver calls the card, if `name` says more in order to tell variants apart.
  std::optional<std::string> reported_name;
};
GPUPROBE_FIELDS(Profile, name, compute_capability, source, uuid, index, node, driver_version,
                cuda_version, multiprocessors, global_memory, free_memory, shared_per_block,
                shared_per_block_optin, shared_per_multiprocessor, reserved_shared_per_block,
                registers_per_block, registers_per_multiprocessor, max_registers_per_thread,
                warp_size, max_threads_per_block, max_threads_per_multiprocessor,
                max_blocks_per_multiprocessor, max_block, max_grid, texture_alignment,
                texture_pitch_alignment, max_pitch, constant_memory, l2_cache, cooperative_launch,
                cluster_launch, watchdog, integrated, sources, attributes, reference, notes,
                memory_range, multiprocessor_range, reported_name)

// Names one or more GPUs in a request. Set one of `name`, `listing` and `profile`.
struct GpuRef {
  // An index or UUID, "sm_86", "8.6", "sm_75+", a model name, "common", "stored" or "all".
  std::string name;
  // Pasted output of deviceQuery or nvidia-smi.
  std::string listing;
  std::optional<Profile> profile;
  // The caller's own share of the GPU, which MIG and MPS shrink.
  std::optional<Count> multiprocessors;
  std::optional<Bytes> free_memory;
};
GPUPROBE_FIELDS(GpuRef, name, listing, profile, multiprocessors, free_memory)

struct DevicesResponse {
  std::vector<Profile> devices;
  // Why this machine's GPUs could not be probed, if they were asked for.
  std::optional<std::string> probe_error;
  // The daemon or database that answered.
  std::string store;
};
GPUPROBE_FIELDS(DevicesResponse, devices, probe_error, store)

// Turns names into profiles.
struct DevicesRequest {
  using Response = DevicesResponse;
  static constexpr std::string_view kMethod = "Devices";

  // Empty means the GPUs of the machine that answers, here and in every other request.
  std::vector<GpuRef> gpus;
  // Instead of `gpus`: the cards whose names have these words. The last may be unfinished.
  std::string search;
};
GPUPROBE_FIELDS(DevicesRequest, gpus, search)

}  // namespace gpuprobe
