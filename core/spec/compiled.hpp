#pragma once

#include "core/spec/domain.hpp"
#include "core/spec/expression.hpp"

namespace gpuprobe {

// A value for each parameter, in the spec's order.
using Point = std::vector<std::int64_t>;

// What one kernel asks of a GPU at a point: the values of its expressions.
struct KernelDemand {
  // clang-format off
  enum Slot {
    kRegisters, kStaticShared, kStack, kLaunchBounds, kDynamicShared, kGlobalMemory,
    kGrid, kBlock = kGrid + 3, kCluster = kBlock + 3, kSlots = kCluster + 3
  };
  // clang-format on
  std::array<std::int64_t, kSlots> slots{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1};

  Dim3 dimensions(Slot first) const { return {slots[first], slots[first + 1], slots[first + 2]}; }
};

// What a point asks of a GPU: the values of [kernel] and [launch], and those of the other kernels.
struct Demand : KernelDemand {
  std::vector<KernelDemand> others;

  KernelDemand& of(std::size_t kernel) { return kernel == 0 ? *this : others[kernel - 1]; }
  const KernelDemand& of(std::size_t kernel) const {
    return kernel == 0 ? *this : others[kernel - 1];
  }
};

// One expression of a spec.
struct Formula {
  Expression expression;
  // "line 16: launch.dynamic_shared".
  std::string place;
  // For a cost: the slot that it fills, and in which kernel's demand.
  int slot = 0;
  std::size_t kernel = 0;
};

// A spec that has been checked for all mistakes but those of particular values. Thread-safe.
// Errors begin with the line, where the spec knows it.
class CompiledSpec {
 public:
  static constexpr Count kMostCombinations = Count{1} << 24;
  static constexpr std::size_t kMostFormulas = 256;
  static constexpr std::size_t kMostKernels = 64;
  // Combinations times steps: about two seconds of evaluating.
  static constexpr Count kMostSteps = 500'000'000;
  static constexpr std::uint64_t kEveryParameter = ~std::uint64_t{0};

  static Result<CompiledSpec> of(Spec spec);

  const Spec& spec() const { return spec_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Domain>& domains() const { return domains_; }
  const std::vector<Formula>& objectives() const { return objectives_; }
  const std::vector<Formula>& constraints() const { return constraints_; }
  const std::vector<Formula>& costs() const { return costs_; }
  // Null if the spec has no expression for it.
  const Formula* cost(Demand::Slot slot, std::size_t kernel = 0) const;

  // Kernel 0 is the one in [kernel] and [launch]. The spec's other kernels follow it.
  std::size_t kernel_count() const { return spec_.other_kernels.size() + 1; }
  const SpecKernel& kernel(std::size_t index) const {
    return index == 0 ? spec_.kernel : spec_.other_kernels[index - 1].kernel;
  }
  const SpecLaunch& launch(std::size_t index) const {
    return index == 0 ? spec_.launch : spec_.other_kernels[index - 1].launch;
  }

  // Of all points, whether or not they meet the constraints.
  Count combinations() const { return combinations_; }
  // The most that evaluating every expression at one point takes.
  Count steps() const { return steps_; }

  Values values_of(const Point& point) const;
  // Every parameter must be there, with a value that the spec allows.
  Result<Point> point_of(const Values& values) const;
  // As point_of, for values that may leave parameters out.
  Result<> validate(const Values& values) const;

  // The first constraint that the point breaks, or null.
  Result<const Formula*> broken_constraint(const Point& point) const;
  Result<Demand> demand_of(const Point& point) const;
  // As demand_of, for the costs that use a parameter whose bit is set in `changed`.
  Result<> update(Demand& demand, const Point& point, std::uint64_t changed) const;
  // Says what went wrong with a formula, and at which values.
  Error mistake(const Formula& formula, std::string_view fault, const Point& point) const;

 private:
  Spec spec_;
  std::vector<std::string> names_;
  std::vector<Domain> domains_;
  std::vector<Formula> objectives_;
  std::vector<Formula> constraints_;
  std::vector<Formula> costs_;
  Count combinations_ = 1;
  Count steps_ = 0;
};

// "G=1024 L=3968".
std::string to_text(const Values& values);

}  // namespace gpuprobe
