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

// As ChoiceIndex ranks them. The caller still applies the bans and the rules to each.
std::vector<RankedChoice> rank_choices(std::span<const Choice> choices, const Profile& gpu,
                                       std::optional<Count> size_class);

// The bad choices that hold here. Without a size class, those of every size do.
std::vector<const Choice*> bans_for(std::span<const Choice> choices, const Profile& gpu,
                                    std::optional<Count> size_class);

// Says whether values are banned. A ban covers every set of values that includes all of its own.
class Bans {
 public:
  Bans() = default;
  // A ban that names something outside `names` covers nothing. `implied` is what a ban leaves out.
  Bans(std::span<const std::string> names, std::span<const Choice* const> bans,
       const Values& implied = {});
  // For points of block x, y, z and dynamic shared memory. A ban of 16 means 16 x 1 x 1.
  static Bans of_kernel(std::span<const Choice* const> bans);

  // `point` is in the order of `names`. A shorter one is covered if any way to complete it is.
  // Never allocates.
  bool covers(std::span<const std::int64_t> point) const;
  // How many searches covers() makes.
  Count searches() const { return std::ssize(by_positions_); }

 private:
  // An imported search brings thousands of bans, all for the same parameters.
  std::map<std::vector<std::size_t>, std::vector<std::vector<std::int64_t>>> by_positions_;
};

// A kernel choice's block, and the reverse.
Dim3 block_of(const Values& values);
Values values_of(const Dim3& block);

}  // namespace gpuprobe
