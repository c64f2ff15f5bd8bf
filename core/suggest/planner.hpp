#pragma once

#include <gpuprobe/detail/shortcuts.hpp>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <span>

#include "core/rules/occupancy.hpp"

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

  // Fits a planned grid to a GPU that holds this many of its blocks on each multiprocessor.
  Obstacle fit_grid(const Problem& problem, Count blocks_per_sm, Plan& plan) const;

 private:
  struct Option {
    Dim3 block;
    Bytes dynamic_shared;
    Basis basis;
  };
  struct Ban {
    Dim3 block;
    std::optional<Bytes> dynamic_shared;
  };
  struct SizeClass {
    std::vector<Option> options;
    std::vector<Ban> bans;
  };

  Planner(const Profile& gpu, const Kernel& kernel);
  // tabulate.cpp
  // For the buckets from `first` to `last`.
  void learn(std::span<const Choice> choices, std::size_t first, std::size_t last);
  void tabulate(std::size_t first, std::size_t last);
  void tabulate_bucket(std::size_t bucket);
  double table_cost(std::size_t bucket, Threads threads, Bytes dynamic_shared) const;
  Shortcuts::Pick pick(const Problem& problem, std::size_t bucket, int least, int greatest) const;

  static Bytes shared_for(const Problem& problem, Threads threads);
  Count resident(Threads threads, Bytes dynamic_shared) const;
  double cost(Threads threads, Bytes dynamic_shared, Count elements) const;
  Count stride_blocks(Count blocks_per_sm) const;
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
};

}  // namespace gpuprobe
