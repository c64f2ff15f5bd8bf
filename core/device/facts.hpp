#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>
#include <span>
#include <variant>

namespace gpuprobe {

// One hardware fact of a Profile. Probing, filling, comparing and printing all loop over these.
struct Fact {
  template <class T>
  using Member = std::optional<T> Profile::*;

  std::string_view name;
  std::variant<Member<Count>, Member<bool>, Member<Dim3>, Member<ComputeCapability>> member;
  // The CU_DEVICE_ATTRIBUTE that reports it, or its first part. The number is 0 if none does.
  std::string_view attribute_name;
  int attribute = 0;
  bool in_bytes = false;
};

std::span<const Fact> facts();
// `name` must be one of theirs.
const Fact& fact_named(std::string_view name);

// The whole device's count. A green context's `multiprocessors` is only its own share.
constexpr const char* kWholeDeviceMultiprocessors = "multiprocessor_count";
// Attributes that the catalog and listings also give, where they know them. Clocks are in kHz.
constexpr const char* kCoreClock = "clock_rate";
constexpr const char* kMemoryClock = "memory_clock_rate";
constexpr const char* kMemoryBusBits = "global_memory_bus_width";
// The part of nvidia-smi's total that the driver keeps from every program.
constexpr const char* kReservedMemory = "reserved_memory";

// "49152", "yes", "1024 x 1024 x 64"; absent when unknown.
std::optional<std::string> fact_text(const Profile& profile, const Fact& fact);
Source source_of(const Profile& profile, const Fact& fact);

// Copies the facts that `profile` lacks, with their ranges, and notes where each came from.
void fill_gaps(Profile& profile, const Profile& from);

// Refuses numbers that no GPU has, so that the rules never divide by zero or overflow.
Result<> validate(const Profile& profile);

// What the GPU's driver calls it. Memory variants of one model share this name.
const std::string& reported_name(const Profile& profile);

// One spelling for a model: "NVIDIA GeForce RTX 3060" and "rtx 3060" give the same.
std::string model_key(std::string_view name);

}  // namespace gpuprobe
