#pragma once

#include <gpuprobe/result.hpp>
#include <unordered_set>

#include "cli/findings/located.hpp"
#include "core/rules/codes.hpp"

namespace gpuprobe {

// The findings that a project has chosen to live with: --ignore and --baseline.
class Accepted {
 public:
  // Each of `ignored` lists codes, or kinds for all of their codes, with commas between them.
  // `baseline` is the path of an earlier output of --sarif or of `check --json`.
  static Result<Accepted> read(std::span<const std::string> ignored,
                               const std::optional<std::string>& baseline);

  bool empty() const { return ignored_.empty() && baseline_.empty(); }
  bool contains(const LocatedFinding& located) const;

 private:
  std::vector<std::string> ignored_;
  std::unordered_set<std::string> baseline_;
};

}  // namespace gpuprobe
