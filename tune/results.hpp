#pragma once

#include "tune/candidates.hpp"
#include "tune/job.hpp"
#include "tune/stored.hpp"

namespace gpuprobe {

TuningTarget target_of(const TuneJob& job, const Profile& gpu);

// Stores the spec and the trials, and returns where. If the job tunes only a kernel's block and
// dynamic shared memory, they are stored for the kernel too, so that bound clients get them.
// `stored` are the spec's choices. Without a success nothing is written.
Result<std::string> store_results(Api& api, const TuneJob& job, const CompiledSpec& spec,
                                  const Candidates& candidates, const Profile& gpu,
                                  std::span<const Tried> tried, std::span<const Record> stored);

}  // namespace gpuprobe
