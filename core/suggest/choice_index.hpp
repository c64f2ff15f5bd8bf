#pragma once

#include <gpuprobe/types/spec.hpp>
#include <span>

namespace gpuprobe {

// Choices that differ only in their values and times, the fastest first.
struct RankedGroup {
  std::span<const Choice* const> choices;
  Basis basis;
};

// Sorts choices once, to rank them for many GPUs. The choices must outlive it.
class ChoiceIndex {
 public:
  explicit ChoiceIndex(std::span<const Choice> choices);

  // Pinned, then measured here. Then come those that are transferred: a pin of an earlier build,
  // and measurements on the nearest GPU or size. The caller still applies the bans and the rules.
  std::vector<RankedGroup> rank(const Profile& gpu, std::optional<Count> size_class) const;
  // The bad choices that hold here. Without a size class, those of every size do.
  std::vector<const Choice*> bans(const Profile& gpu, std::optional<Count> size_class) const;
  Count groups() const { return std::ssize(groups_); }

 private:
  struct Group {
    std::string model;
    std::optional<ComputeCapability> architecture;
    std::vector<const Choice*> choices;
  };
  std::vector<Group> groups_;
};

// A hash of the kernels or the source that a spec names, for Choice::code. Absent if it names none.
std::optional<std::string> code_of(const Spec& spec);

}  // namespace gpuprobe
