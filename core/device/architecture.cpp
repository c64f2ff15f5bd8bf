#include "core/device/architecture.hpp"

#include "core/base/text.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

constexpr Architecture kArchitectures[] = {
    {{2, 0}, "Fermi", 1536, 8, 32768, 32768, 63, 49152, 49152, 0, 128, 64, 2, 0, 0},
    {{2, 1}, "Fermi", 1536, 8, 32768, 32768, 63, 49152, 49152, 0, 128, 64, 2, 0, 0},
    {{3, 0}, "Kepler", 2048, 16, 65536, 65536, 63, 49152, 49152, 0, 256, 256, 4, 0, 0},
    {{3, 2}, "Kepler", 2048, 16, 65536, 32768, 255, 49152, 49152, 0, 256, 256, 4, 0, 0},
    {{3, 5}, "Kepler", 2048, 16, 65536, 65536, 255, 49152, 49152, 0, 256, 256, 4, 0, 0},
    {{3, 7}, "Kepler", 2048, 16, 131072, 65536, 255, 114688, 49152, 0, 256, 256, 4, 0, 0},
    {{5, 0}, "Maxwell", 2048, 32, 65536, 65536, 255, 65536, 49152, 0, 256, 256, 4, 0, 0},
    {{5, 2}, "Maxwell", 2048, 32, 65536, 65536, 255, 98304, 49152, 0, 256, 256, 4, 0, 0},
    {{5, 3}, "Maxwell", 2048, 32, 65536, 32768, 255, 65536, 49152, 0, 256, 256, 4, 0, 0},
    {{6, 0}, "Pascal", 2048, 32, 65536, 65536, 255, 65536, 49152, 0, 256, 256, 2, 0, 0},
    {{6, 1}, "Pascal", 2048, 32, 65536, 65536, 255, 98304, 49152, 0, 256, 256, 4, 0, 0},
    {{6, 2}, "Pascal", 2048, 32, 65536, 32768, 255, 65536, 49152, 0, 256, 256, 4, 0, 0},
    {{7, 0}, "Volta", 2048, 32, 65536, 65536, 255, 98304, 98304, 0, 256, 256, 4, 0, 0},
    {{7, 2}, "Volta", 2048, 32, 65536, 65536, 255, 98304, 98304, 0, 256, 256, 4, 0, 0},
    {{7, 5}, "Turing", 1024, 16, 65536, 65536, 255, 65536, 65536, 0, 256, 256, 4, 0, 0},
    {{8, 0}, "Ampere", 2048, 32, 65536, 65536, 255, 167936, 166912, 1024, 128, 256, 4, 0, 0},
    {{8, 6}, "Ampere", 1536, 16, 65536, 65536, 255, 102400, 101376, 1024, 128, 256, 4, 0, 0},
    {{8, 7}, "Ampere", 1536, 16, 65536, 65536, 255, 167936, 166912, 1024, 128, 256, 4, 0, 0},
    {{8, 8}, "Ampere", 1536, 16, 65536, 65536, 255, 102400, 101376, 1024, 128, 256, 4, 0, 0},
    {{8, 9}, "Ada", 1536, 24, 65536, 65536, 255, 102400, 101376, 1024, 128, 256, 4, 0, 0},
    {{9, 0}, "Hopper", 2048, 32, 65536, 65536, 255, 233472, 232448, 1024, 128, 256, 4, 64, 16},
    {{10, 0}, "Blackwell", 2048, 32, 65536, 65536, 255, 233472, 232448, 1024, 128, 256, 4, 64, 16},
    {{10, 3}, "Blackwell", 2048, 32, 65536, 65536, 255, 233472, 232448, 1024, 128, 256, 4, 64, 8},
    {{11, 0}, "Blackwell", 1536, 24, 65536, 65536, 255, 233472, 232448, 1024, 128, 256, 4, 24, 8},
    {{12, 0}, "Blackwell", 1536, 24, 65536, 65536, 255, 102400, 101376, 1024, 128, 256, 4, 24, 8},
    {{12, 1}, "Blackwell", 1536, 24, 65536, 65536, 255, 102400, 101376, 1024, 128, 256, 4, 24, 8},
};

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture* find_architecture(std::optional<ComputeCapability> capability) {
  if (!capability) return nullptr;
  // CUDA 12.8 and 12.9 call 11.0 by this name.
  if (*capability == ComputeCapability{10, 1}) capability = ComputeCapability{11, 0};
  for (auto row = std::rbegin(kArchitectures); row != std::rend(kArchitectures); ++row) {
    if (row->capability == *capability) return &*row;
  }
  return nullptr;
}

Profile profile_of(const Architecture& architecture) {
  const int major = architecture.capability.major;
  Profile profile;
  profile.name = cat("sm_", architecture.capability.sm());
  profile.compute_capability = architecture.capability;
  profile.source = Source::kArchitecture;
  profile.shared_per_block = 49152;
  profile.shared_per_block_optin = architecture.shared_per_block_optin;
  profile.shared_per_multiprocessor = architecture.shared_per_sm;
  profile.reserved_shared_per_block = architecture.reserved_shared_per_block;
  profile.registers_per_block = architecture.registers_per_block;
  profile.registers_per_multiprocessor = architecture.registers_per_sm;
  profile.max_registers_per_thread = architecture.max_registers_per_thread;
  profile.warp_size = kWarpSize;
  profile.max_threads_per_block = kMaxThreadsPerBlock;
  profile.max_threads_per_multiprocessor = architecture.max_threads_per_sm;
  profile.max_blocks_per_multiprocessor = architecture.max_blocks_per_sm;
  profile.max_block = Dim3{1024, 1024, 64};
  profile.max_grid = Dim3{major == 2 ? 65535 : 2147483647, 65535, 65535};
  profile.constant_memory = 65536;
  profile.cooperative_launch = major >= 6;
  profile.cluster_launch = architecture.max_cluster_size > 0;
  return profile;
}

void fill_from_architecture(Profile& profile) {
  if (const Architecture* architecture = find_architecture(profile.compute_capability)) {
    fill_gaps(profile, profile_of(*architecture));
  }
}

}  // namespace gpuprobe
