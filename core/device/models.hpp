#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

// The rows of catalog.tsv and mig_profiles.tsv, which are built into the program.
namespace gpuprobe {

// Decides how much of the advertised memory a program may never see.
enum class MemoryKind { kPlain, kEcc, kShared };

// One card, or one MIG instance of a card. A figure of 0 is unknown.
struct Model {
  // No other row has this name.
  std::string name;
  // The driver's name, which variants may share.
  std::string reported_name;
  std::string_view also_called;
  ComputeCapability capability;
  Range multiprocessors;
  Bytes advertised_memory = 0;
  MemoryKind memory_kind = MemoryKind::kPlain;
  // The totals that its driver may report.
  Range memory;
  // A total that a driver was seen to report.
  Bytes reported_memory = 0;
  Count clock_mhz = 0;
  Count memory_clock_mhz = 0;
  Count bus_bits = 0;
  Bytes l2_cache = 0;
  // A rare card is chosen only when a name fits no other.
  bool rare = false;
  std::string_view source;
};

// Read on the first call.
std::span<const Model> models();

// The least that a driver gives to programs, of memory that is sold or listed as `size`. An unknown
// architecture is taken to be a new one, which keeps the most.
Bytes least_memory(Bytes size, std::optional<ComputeCapability> capability,
                   MemoryKind kind = MemoryKind::kPlain);

// Complete with its architecture's limits.
Profile profile_of(const Model& model);

}  // namespace gpuprobe
