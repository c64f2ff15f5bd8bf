#include "core/device/facts.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

#define GPUPROBE_FACT(field, attribute_name, ...) \
  Fact { #field, &Profile::field, #attribute_name, __VA_ARGS__ }
constexpr bool kInBytes = true;
constexpr Fact kFacts[] = {
    GPUPROBE_FACT(compute_capability, COMPUTE_CAPABILITY_MAJOR, 75),
    GPUPROBE_FACT(multiprocessors, MULTIPROCESSOR_COUNT, 16),
    GPUPROBE_FACT(global_memory, NONE, 0, kInBytes),
    GPUPROBE_FACT(shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK, 8, kInBytes),
    GPUPROBE_FACT(shared_per_block_optin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, kInBytes),
    GPUPROBE_FACT(shared_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81, kInBytes),
    GPUPROBE_FACT(reserved_shared_per_block, RESERVED_SHARED_MEMORY_PER_BLOCK, 111, kInBytes),
    GPUPROBE_FACT(registers_per_block, MAX_REGISTERS_PER_BLOCK, 12),
    GPUPROBE_FACT(registers_per_multiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR, 82),
    GPUPROBE_FACT(max_registers_per_thread, NONE, 0),
    GPUPROBE_FACT(warp_size, WARP_SIZE, 10),
    GPUPROBE_FACT(max_threads_per_block, MAX_THREADS_PER_BLOCK, 1),
    GPUPROBE_FACT(max_threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR, 39),
    GPUPROBE_FACT(max_blocks_per_multiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR, 106),
    GPUPROBE_FACT(max_block, MAX_BLOCK_DIM_X, 2),
    GPUPROBE_FACT(max_grid, MAX_GRID_DIM_X, 5),
    GPUPROBE_FACT(texture_alignment, TEXTURE_ALIGNMENT, 14, kInBytes),
    GPUPROBE_FACT(texture_pitch_alignment, TEXTURE_PITCH_ALIGNMENT, 51, kInBytes),
    GPUPROBE_FACT(max_pitch, MAX_PITCH, 11, kInBytes),
    GPUPROBE_FACT(constant_memory, TOTAL_CONSTANT_MEMORY, 9, kInBytes),
    GPUPROBE_FACT(l2_cache, L2_CACHE_SIZE, 38, kInBytes),
    GPUPROBE_FACT(cooperative_launch, COOPERATIVE_LAUNCH, 95),
    GPUPROBE_FACT(cluster_launch, CLUSTER_LAUNCH, 120),
    GPUPROBE_FACT(watchdog, KERNEL_EXEC_TIMEOUT, 17),
    GPUPROBE_FACT(integrated, INTEGRATED, 18),
};
#undef GPUPROBE_FACT

std::string to_text(Count value) { return cat(value); }
std::string to_text(bool value) { return value ? "yes" : "no"; }

constexpr Count kLargestLimit = Count{1} << 32;

bool plausible(Count value, const Fact& fact) {
  if (fact.name == "global_memory") return value > 0;
  const bool may_be_zero = fact.name == "reserved_shared_per_block" || fact.name == "l2_cache";
  return value >= (may_be_zero ? 0 : 1) && value <= kLargestLimit;
}
bool plausible(const Dim3& d, const Fact& fact) {
  return plausible(d.x, fact) && plausible(d.y, fact) && plausible(d.z, fact);
}
bool plausible(bool, const Fact&) { return true; }
bool plausible(ComputeCapability, const Fact&) { return true; }

}  // namespace

std::span<const Fact> facts() { return kFacts; }

const Fact& fact_named(std::string_view name) {
  return *std::ranges::find(kFacts, name, &Fact::name);
}

std::optional<std::string> fact_text(const Profile& profile, const Fact& fact) {
  return std::visit(
      [&](auto member) -> std::optional<std::string> {
        if (!(profile.*member)) return std::nullopt;
        return to_text(*(profile.*member));
      },
      fact.member);
}

Source source_of(const Profile& profile, const Fact& fact) {
  const auto marked = profile.sources.find(std::string(fact.name));
  return marked == profile.sources.end() ? profile.source : marked->second;
}

void fill_gaps(Profile& profile, const Profile& from) {
  if (!profile.global_memory && from.global_memory) profile.memory_range = from.memory_range;
  if (!profile.multiprocessors && from.multiprocessors) {
    profile.multiprocessor_range = from.multiprocessor_range;
  }
  for (const Fact& fact : kFacts) {
    std::visit(
        [&](auto member) {
          if (profile.*member || !(from.*member)) return;
          profile.*member = from.*member;
          profile.sources[std::string(fact.name)] = source_of(from, fact);
        },
        fact.member);
  }
}

Result<> validate(const Profile& profile) {
  for (const Fact& fact : kFacts) {
    const auto sound = [&](auto member) {
      return !(profile.*member) || plausible(*(profile.*member), fact);
    };
    if (!std::visit(sound, fact.member)) {
      return invalid("no GPU has a ", fact.name, " of ", fact_text(profile, fact).value_or(""));
    }
  }
  for (const auto& range : {profile.memory_range, profile.multiprocessor_range}) {
    if (range && (range->low < 1 || range->low > range->high)) {
      return invalid("no GPU has a range from ", range->low, " to ", range->high);
    }
  }
  const Count most = profile.multiprocessor_range.value_or(Range{}).high;
  if (most > kLargestLimit) return invalid("no GPU has ", most, " multiprocessors");
  if (profile.free_memory.value_or(0) < 0) return invalid("free_memory is negative");
  return {};
}

const std::string& reported_name(const Profile& profile) {
  return profile.reported_name ? *profile.reported_name : profile.name;
}

std::string model_key(std::string_view name) {
  const std::string lowered = lower(name);
  std::string key;
  for (const std::string_view word : split(lowered, ' ')) {
    if (word.empty() || word == "nvidia" || word == "geforce") continue;
    key += cat(key.empty() ? "" : " ", word);
  }
  return key;
}

}  // namespace gpuprobe
