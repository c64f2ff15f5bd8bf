#pragma once

#include <span>

#include "core/spec/compiled.hpp"

namespace gpuprobe {

// cudaMalloc cannot hand out the last of what cudaMemGetInfo calls free: it rounds each allocation
// up to 2 MiB, and the kernel's code has yet to be loaded. Programs that ask hold this back.
constexpr Bytes kAllocationHeadroom = Bytes{32} << 20;

// What is stored for a spec.
struct StoredValues {
  std::span<const Choice> choices;
  // The problem's size, if the caller gave one.
  std::optional<Count> elements;
  // If given, it is set to the most measurements of one GPU and size that the answer looked at.
  // They are looked at from the fastest on.
  Count* depth = nullptr;
};

// The best values of a spec for each GPU, and for all of them at once.
Result<FitResponse> fit(const Spec& spec, std::span<const Profile> gpus);

// As fit, for a spec that admit() has passed: pinned, measured and transferred values come before
// the solver's, and banned ones never come. All pass through the rules last.
Result<FitResponse> resolve(const Spec& spec, std::span<const Profile> gpus,
                            const StoredValues& stored);

// Whether a spec may be stored: it has a name, and no mistake at any of its points.
Result<> admit(const Spec& spec);
// Whether the spec allows these values, and no rule refuses them on this GPU.
Result<> admit_pin(const CompiledSpec& spec, const Values& values, const Profile& gpu);

}  // namespace gpuprobe
