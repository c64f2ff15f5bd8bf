#pragma once

#include <gpuprobe/types/records.hpp>

#include "core/search/tuner.hpp"
#include "tune/candidates.hpp"
#include "tune/job.hpp"

// What a run stores, and what it replaces.
namespace gpuprobe {

// Whether an earlier run stored this choice for the same GPU and size.
bool is_from_earlier_run(const Choice& choice, const TuneJob& job, const Profile& gpu);

// The kernel that bound clients know by its id, if the job tunes its block and dynamic shared
// memory and nothing else. Null otherwise.
const Kernel* served_kernel(const TuneJob& job, const CompiledSpec& spec,
                            const Candidates& candidates, const Profile& gpu);

// The spec, and a measured or bad choice for each candidate tried: for the spec, and for the
// served kernel if there is one.
Result<std::vector<Record>> result_records(const TuneJob& job, const CompiledSpec& spec,
                                           const Candidates& candidates, const Profile& gpu,
                                           std::span<const Tried> tried);

// The keys of the `stored` choices that `results` supersede: the times of an earlier run, which
// may be of other code, and its bad marks on values that have now run well.
std::vector<std::string> superseded(std::span<const Record> stored, std::span<const Record> results,
                                    const TuneJob& job, const Profile& gpu);

}  // namespace gpuprobe
