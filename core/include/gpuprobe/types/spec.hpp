#pragma once

#include <gpuprobe/types/check.hpp>
#include <gpuprobe/types/choice.hpp>

namespace gpuprobe {

// Takes the listed `values`, or else a range.
struct Parameter {
  std::string name;
  std::vector<std::int64_t> values;
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
  // Counted from `min`; absent means 1.
  std::optional<std::int64_t> step;
  bool power_of_two = false;
};
GPUPROBE_FIELDS(Parameter, name, values, min, max, step, power_of_two)

// Its texts are expressions in the parameters, and override what the images say.
struct SpecKernel {
  std::optional<std::string> registers;
  std::optional<std::string> static_shared;
  std::optional<std::string> stack;
  std::optional<std::string> launch_bounds;
  // The kernel as compiled for each target, if it was read from a file.
  std::vector<Kernel> images;
  // A hash of the source that the kernel is compiled from, if the spec names one.
  std::optional<std::string> source_hash;
};
GPUPROBE_FIELDS(SpecKernel, registers, static_shared, stack, launch_bounds, images, source_hash)

// Its texts are expressions in the parameters. Dimensions have up to three.
struct SpecLaunch {
  std::vector<std::string> grid;
  std::vector<std::string> block;
  std::vector<std::string> cluster;
  std::optional<std::string> dynamic_shared;
  // All that the program allocates.
  std::optional<std::string> global_memory;
  bool cooperative = false;
  bool non_portable_cluster = false;
};
GPUPROBE_FIELDS(SpecLaunch, grid, block, cluster, dynamic_shared, global_memory, cooperative,
                non_portable_cluster)

// Another kernel that the program launches with the same values.
struct OtherKernel {
  std::string name;
  SpecKernel kernel;
  // Without `global_memory`, which the spec gives once.
  SpecLaunch launch;
};
GPUPROBE_FIELDS(OtherKernel, name, kernel, launch)

// What a spec was read from. It is kept if the spec names a file, which a rebuild can change.
struct SpecSource {
  std::string toml;
  // The absolute path that its file names are relative to, with a slash at the end.
  std::string folder;
};
GPUPROBE_FIELDS(SpecSource, toml, folder)

// A program's free parameters and what they cost.
struct Spec {
  std::string name;
  std::vector<Parameter> parameters;
  // Expressions, the most important first. Ties go to larger values of earlier parameters.
  std::vector<std::string> maximize;
  // Expressions that must be true.
  std::vector<std::string> constraints;
  SpecKernel kernel;
  SpecLaunch launch;
  // For messages: the line of "launch.block", "parameters.L", "constraints[0]" and so on.
  std::map<std::string, std::int64_t> lines;
  std::vector<OtherKernel> other_kernels;
  // Images of further kernels that may run, whose launches are not known. Only their memory counts.
  std::vector<Kernel> file_kernels;
  // What the program holds whatever the values are.
  std::optional<ProgramMemory> memory;
  std::optional<SpecSource> source;
};
GPUPROBE_FIELDS(Spec, name, parameters, maximize, constraints, kernel, launch, lines, other_kernels,
                file_kernels, memory, source)

struct FitResult {
  std::string gpu;
  // Empty when nothing fits. A parameter that only an unknown fact could limit is left out.
  Values values;
  // Set when cudaFuncAttributeMaxDynamicSharedMemorySize must be raised to this first.
  std::optional<Bytes> opt_in;
  // What stops each value from growing: a finding's code, "range", "constraint", "banned",
  // "objective" or "unchecked". Empty for stored values.
  std::map<std::string, std::string> limited_by;
  std::optional<Basis> basis;
  // Only "ok" means that the values are known to launch.
  Verdict verdict = Verdict::kUnknown;
  std::vector<std::string> unchecked;
  // The limits behind `limited_by`, or those that `nearest` breaks.
  std::vector<Finding> findings;
  // The launch that the values lead to.
  std::optional<Launch> launch;
  // Why nothing fits, and the values that come closest.
  std::optional<std::string> reason;
  Values nearest;
  // Of the GPU, since variants share a name.
  std::optional<ComputeCapability> compute_capability;
  std::optional<Bytes> global_memory;
  std::vector<std::string> notes;
  // The launches of the spec's other kernels, in its order and under its names for them.
  std::vector<Launch> other_launches;
  // Set where one result stands for several equal GPUs of "stored".
  std::optional<Count> gpu_count;
};
GPUPROBE_FIELDS(FitResult, gpu, values, opt_in, limited_by, basis, verdict, unchecked, findings,
                launch, reason, nearest, compute_capability, global_memory, notes, other_launches,
                gpu_count)

struct FitResponse {
  std::vector<FitResult> results;
  // The best values that suit every one of the GPUs; empty if none do.
  Values common;
  std::string store;
};
GPUPROBE_FIELDS(FitResponse, results, common, store)

// Which values are safe on these GPUs? With both `spec` and `name`, the spec stands in for the
// stored one, and the stored values apply to it.
struct FitRequest {
  using Response = FitResponse;
  static constexpr std::string_view kMethod = "Fit";

  std::vector<GpuRef> gpus;
  // Solved as it stands, whatever is stored.
  std::optional<Spec> spec;
  // A stored spec, with the values pinned, measured and banned for it.
  std::string name;
  // The problem's size, for values that were stored for one.
  std::optional<Count> elements;
};
GPUPROBE_FIELDS(FitRequest, gpus, spec, name, elements)

}  // namespace gpuprobe
