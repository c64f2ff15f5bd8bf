#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// Decides how much of the advertised memory a program never sees.
enum class MemoryKind { kPlain, kEcc, kHbm, kShared };

// What a row rests on; docs/gpus.md spells each out.
enum class Evidence { kRecorded, kListing, kSheet, kRecalled };

// One row of the catalog. Variants that the driver names alike have a row each.
struct Model {
  // As the driver reports it.
  const char* name;
  // 86 for compute capability 8.6.
  int sm;
  Count multiprocessors;
  double advertised_gib;
  MemoryKind memory;
  Evidence evidence;
  // The name in the shop, where the driver's does not tell the variant.
  const char* sold_as = "";
  // What a driver was seen to report; 0 where none was.
  Bytes reported_memory = 0;
};

std::span<const Model> models();

// The model_key of one of models().
std::string_view key_of(const Model& model);

Bytes advertised_memory(const Model& model);

// Its global memory is the reported figure, or else an estimate on the low side.
Profile profile_of(const Model& model);

// Begins the reference of a model that has another name; a semicolon ends the name.
constexpr std::string_view kSoldAs = "sold as ";

}  // namespace gpuprobe
