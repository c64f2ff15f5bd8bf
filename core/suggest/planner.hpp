#pragma once

#include <gpuprobe/detail/shortcuts.hpp>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <span>

#include "core/rules/occupancy.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {

// Why a problem has no launch; the later ones got further.
enum class Obstacle {
  kNone,
  kNegative,
  kEmpty,
  kNoBlock,
  kSharedMemory,
  kBanned,
  kResidencyUnknown,
  kDeviceRuntime,
  kNotResident,
  kTooLarge,
};
const char* describe(Obstacle obstacle);

// Chooses launches for one kernel on one GPU: pinned, measured or transferred values first, then
// the model's, and never one that the rules refuse. Any thread may use it.
class Planner {
 public:
  // Fails when the kernel cannot be launched at all. Given `only_elements`, it is much quicker
  // made, and must be asked about no other number of elements.
  static Result<Planner> make(const Profile& gpu, const Kernel& kernel,
                              std::span<const Choice> choices,
                              std::optional<Count> only_elements = {});

  // Never allocates or locks.
  Obstacle plan(const Problem& problem, Plan& plan) const;
  // Where these answer, plan() says the same.
  const Shortcuts& shortcuts() const { return shortcuts_; }

  struct Alternative {
    Dim3 block;
    // By the model. Only its ratio to another's means anything.
    double time;
  };
  // For tuning: every block of whole warps that the rules, the bans and the problem allow.
  std::vector<Alternative> alternatives(const Problem& problem) const;
  // As plan(), with this block and no other.
  Obstacle plan_with(const Problem& problem, const Dim3& block, Plan& plan) const;

  // Fits a planned grid to a GPU that holds this many of its blocks on each multiprocessor.
  Obstacle fit_grid(const Problem& problem, Count blocks_per_sm, Plan& plan) const;

 private:
  using Kind = Shortcuts::Kind;
  struct Option {
    Dim3 block;
    Bytes dynamic_shared;
    Basis basis;
    // The rank of the problem that it was measured on.
    std::optional<Count> dimensions;

    // A block with sides that the problem lacks would cover each element several times.
    bool serves(int rank) const {
      return rank_of(block) <= rank && dimensions.value_or(rank) == rank;
    }
  };
  struct SizeClass {
    std::vector<Option> options;
    Bans bans;

    // Null if no stored choice serves problems of this rank.
    const Option* first_option(int rank) const;
  };

  Planner(const Profile& gpu, const Kernel& kernel);
  // tabulate.cpp
  // For the buckets from `first` to `last`.
  void learn(std::span<const Choice> choices, std::size_t first, std::size_t last);
  void tabulate(std::size_t first, std::size_t last);
  void choose_shapes();
  void tabulate_bucket(Kind kind, std::size_t bucket);
  double table_cost(Kind kind, std::size_t bucket, Threads threads, Bytes dynamic_shared) const;
  Shortcuts::Pick pick(const Problem& problem, std::size_t bucket, int least, int greatest) const;

  static Bytes shared_for(const Problem& problem, Threads threads);
  Count resident(Threads threads, Bytes dynamic_shared) const;
  static int step_of(Threads threads);
  double cost(Kind kind, Threads threads, Bytes dynamic_shared, Count elements) const;
  Obstacle search(const Problem& problem, const SizeClass& known, Plan& plan) const;
  Obstacle try_option(const Problem& problem, const SizeClass& known, const Option& option,
                      Plan& plan) const;

  Profile gpu_;
  Kernel kernel_;
  std::optional<Multiprocessor> sm_;
  bool exact_residency_;
  Threads block_limit_;
  Bytes shared_limit_;
  Dim3 max_block_;
  Dim3 max_grid_;
  Dim3 cluster_;
  // A grid is a whole number of units, and each of its steps stands for so many blocks.
  Dim3 unit_;
  Dim3 step_;
  // By warps in a block, without dynamic shared memory.
  std::array<Count, kMaxThreadsPerBlock / kWarpSize + 1> resident_{};
  std::array<SizeClass, kLargestClass + 1> classes_;
  Shortcuts shortcuts_;
  // Of each of the shortcuts' shapes.
  double memory_times_[2][Shortcuts::kSteps]{};
};

}  // namespace gpuprobe
