#pragma once

#include <gpuprobe/types/check.hpp>

// A launch that was seen on one GPU decides nothing about another, if the program may have chosen
// its kernel or its launch values for the GPU that it ran on.
namespace gpuprobe {

// Says what the program did, as in "the program asked for its GPU's architecture".
std::string_view adaptation_text(Adaptation adaptation);

// The first sign that the program might launch something else on `gpu`, if there is one.
std::optional<Adaptation> adaptation_for(const SeenOn& seen, const Profile& gpu);

// Where there is such a sign, the errors that depend on the card become warnings, and the verdict
// is unknown unless other errors remain.
void doubt_if_adapted(const SeenOn& seen, const Profile& gpu, CheckResult& result);

}  // namespace gpuprobe
