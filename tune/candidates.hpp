#pragma once

#include "core/search/space.hpp"
#include "core/spec/compiled.hpp"

namespace gpuprobe {

// The values of a spec that meet its constraints, that the rules accept, and that are not banned.
struct Candidates {
  SearchSpace space;
  std::vector<Point> points;
  // One for each point, or none if the spec has no block.
  std::vector<Dim3> blocks;
  // How many values each finding's code ruled out, and "banned".
  std::map<std::string, std::int64_t> dropped;

  // `spec` is the one that they were found for.
  std::optional<std::size_t> find(const CompiledSpec& spec, const Values& values) const;
};

Result<Candidates> find_candidates(const CompiledSpec& spec, const Profile& gpu,
                                   std::span<const Choice* const> bans);

}  // namespace gpuprobe
