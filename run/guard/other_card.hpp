#pragma once

#include "run/guard/guard.hpp"

// What a launch that was seen on this GPU can say about another card.
namespace gpuprobe {

// The GPU that the launch was seen on, and the evidence that it was chosen for that GPU.
SeenOn seen_on(const Guard& guard, const Context& context, const KnownKernel& kernel,
               const LaunchShape& shape);

// Under --as, adds to the summary that this evidence leaves the card's verdict unknown. It does
// nothing if the card has the architecture of `real`.
void report_undecided(Guard& guard, const Profile& real, Adaptation evidence);

std::string dry_run_advice(const Profile& card);

}  // namespace gpuprobe
