#pragma once

#include <bit>
#include <gpuprobe/types/choice.hpp>
#include <gpuprobe/types/device.hpp>
#include <span>

// Which stored choices apply, and in what order. `choices` are all for one kernel or one spec.
namespace gpuprobe {

constexpr Count size_class_of(Count elements) {
  return static_cast<Count>(std::bit_width(static_cast<std::uint64_t>(elements)));
}

struct RankedChoice {
  const Choice* choice;
  Basis basis;
};

// Whether the choice was made for this GPU's model or for its whole architecture.
bool is_for(const Choice& choice, const Profile& gpu);

// Pinned, then measured here, then measured on the nearest GPU or size; never a banned one.
// The caller still applies the rules to each.
std::vector<RankedChoice> rank_choices(std::span<const Choice> choices, const Profile& gpu,
                                       std::optional<Count> size_class);

// The bad choices that hold here. Without a size class, those of every size do.
std::vector<const Choice*> bans_for(std::span<const Choice> choices, const Profile& gpu,
                                    std::optional<Count> size_class);

// A ban covers every set of values that includes all of its own.
bool is_banned(std::span<const Choice* const> bans, const Values& values);

// A kernel choice's block, and the reverse.
Dim3 block_of(const Values& values);
Values values_of(const Dim3& block);

}  // namespace gpuprobe
