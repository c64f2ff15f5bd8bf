#pragma once

#include "run/dry/settings.hpp"
#include "run/launcher/mailbox.hpp"

namespace gpuprobe {

// What turns a command into a dry run: the facades, and the variables that lead to them.
class DryEnvironment {
 public:
  Result<> create();

  DrySettings settings_for(const Profile& gpu) const;
  // "NAME=value". `folder` is the run's own, and is removed when it ends.
  std::vector<std::string> variables_for(const Profile& gpu, const std::string& folder) const;

 private:
  // Only its folder is used, which holds the facades.
  Mailbox facades_;
  std::string audit_;
  DrySettings settings_;
};

// The kernels in this card's Triton cache that need this much shared memory, of any program.
std::vector<std::string> triton_kernels_needing(const Profile& gpu, Bytes shared);

// Removes what Triton's autotuner has stored for this card, since its times were made up.
void forget_autotuning(const Profile& gpu);

}  // namespace gpuprobe
