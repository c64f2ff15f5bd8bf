#pragma once

#include <gpuprobe/types/spec.hpp>
#include <gpuprobe/types/suggest.hpp>

// `gpuprobe tune -- COMMAND` names a private folder in the command's environment. The client
// library reads there which candidates to serve, and notes what the program asked for. So a
// candidate is never stored, and reaches no other program.
namespace gpuprobe {

constexpr const char* kTrialVariable = "GPUPROBE_TRIAL";
constexpr std::string_view kTrialOrdersFile = "/trial.json";
constexpr std::string_view kTrialNotesFile = "/asked.jsonl";
// For each kernel in each process. Later problems still get the candidate, but are not timed.
constexpr std::size_t kMostNotedProblems = 4096;

// The launches of one kernel that get the same candidate.
struct LaunchGroup {
  // The kernel's id.
  std::string kernel;
  std::string gpu;
  Count dimensions = 1;
  // Absent for grid-stride launches, whose sizes cannot be told apart by their grids.
  std::optional<Count> size_class;

  friend bool operator==(const LaunchGroup&, const LaunchGroup&) = default;
};
GPUPROBE_FIELDS(LaunchGroup, kernel, gpu, dimensions, size_class)

struct TrialBlock {
  LaunchGroup group;
  Dim3 block;
};
GPUPROBE_FIELDS(TrialBlock, group, block)

struct TrialOrders {
  // For `configure`.
  std::vector<TrialBlock> blocks;
  // For `lookup`. With a spec, `configure` answers as it always does.
  std::optional<Spec> spec;
  Values values;
};
GPUPROBE_FIELDS(TrialOrders, blocks, spec, values)

// An answer of `configure`.
struct ServedLaunch {
  LaunchGroup group;
  Problem problem;
  Dim3 grid;
  Dim3 block;
  Basis basis = Basis::kModel;
};
GPUPROBE_FIELDS(ServedLaunch, group, problem, grid, block, basis)

// One line of the notes.
struct TrialNote {
  std::optional<ServedLaunch> launch;
  // These come with a kernel's first launch.
  std::optional<Kernel> kernel;
  std::optional<Profile> gpu;
  // What `lookup` answered for the spec, on `gpu`.
  std::optional<Values> values;
};
GPUPROBE_FIELDS(TrialNote, launch, kernel, gpu, values)

}  // namespace gpuprobe
