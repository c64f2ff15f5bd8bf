#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/rules/codes.hpp"
#include "core/rules/occupancy.hpp"

namespace gpuprobe {

// The driver's checks, in the order that it makes them. The first to fail names the error.
// Source: tests/fixtures/h100/launches.tsv and tests/gpu.
enum class Stage {
  kDriver,
  kPtxVersion,
  kImage,
  kSymbol,
  kDimensions,
  kLaunchBounds,
  kUnsupported,
  kClusterShape,
  kCooperativeSize,
  kSharedMemory,
  kRegisters,
  kClusterFit,
  kCooperativeKernel,
  kArguments,
  kStackMemory,
  // The launch is accepted, and the kernel then faults.
  kAccepted,
};

// The driver's own answers for one launch, where there is a driver to ask. They cover what no
// attribute shows, such as how a context's multiprocessors are grouped.
struct Residency {
  std::optional<Count> blocks_per_sm;
  // On the whole GPU.
  std::optional<Count> clusters;
  // The kernel does not allow a cluster of this size.
  bool cluster_refused = false;
};

// What the rules look at.
struct Subject {
  const Profile& gpu;
  // Absent when the architecture is unknown.
  const std::optional<Multiprocessor>& sm;
  const Kernel& kernel;
  const Launch& launch;
  Residency driver{};
};

// Collects what the rules find, and turns it into a verdict.
class Judgement {
 public:
  void refuse(Stage stage, Finding finding);
  void warn(Finding finding);
  void note(Finding finding);
  // The answer depends on something unknown, so the verdict cannot be "ok". A refusal that comes
  // after `stage` still fails, but may not be the one that names the error.
  void doubt(std::string what, Stage stage = Stage::kAccepted);
  // Something was not asked about, and is left out of the verdict.
  void skip(std::string what);

  bool refused() const { return first_refusal_.has_value(); }
  // Nothing has been refused or doubted so far.
  bool passed() const { return !first_refusal_ && !first_doubt_; }

  // `runtime_version` decides the error names; absent means the newest.
  CheckResult conclude(std::optional<Count> runtime_version) &&;

 private:
  CheckResult result_;
  std::optional<Stage> first_refusal_;
  std::optional<Stage> first_doubt_;
};

}  // namespace gpuprobe
