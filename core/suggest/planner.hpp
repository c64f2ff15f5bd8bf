#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <span>

#include "core/rules/occupancy.hpp"

namespace gpuprobe {

struct Plan {
  Dim3 grid;
  Dim3 block;
  Bytes dynamic_shared = 0;
  // 0 when it is not known exactly.
  Count blocks_per_sm = 0;
  Basis basis = Basis::kModel;
};

// Why a problem has no launch; the later ones got further.
enum class Obstacle {
  kNone,
  kNegative,
  kEmpty,
  kNoBlock,
  kSharedMemory,
  kBanned,
  kResidencyUnknown,
  kNotResident,
  kTooLarge,
};
const char* describe(Obstacle obstacle);

// Chooses launches for one kernel on one GPU: pinned, measured or transferred values first, then
// the model's, and never one that the rules refuse. It is immutable, so any thread may use it.
class Planner {
 public:
  // Fails when the kernel cannot be launched at all.
  static Result<Planner> make(const Profile& gpu, const Kernel& kernel,
                              std::span<const Choice> choices);

  // Never allocates or locks.
  Obstacle plan(const Problem& problem, Plan& plan) const;

 private:
  static constexpr std::array<Threads, 15> kBlocks{256, 128, 512, 64, 1024, 32, 192, 384,
                                                   96,  768, 16,  8,  4,    2,  1};
  // Sizes share a ranking when their three leading bits agree, up to what a grid can cover.
  static constexpr int kLargestClass = 42;
  static constexpr std::size_t kBuckets = std::size_t{4} * (kLargestClass + 1);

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
  // The answer for one dimension without constraints, where the block is a power of two.
  struct Shortcut {
    Count most_elements = 0;
    std::uint8_t shift = 0;
    std::uint8_t blocks_per_sm = 0;
    Basis basis = Basis::kModel;
  };
  // Indices into kBlocks, best first.
  using Ranking = std::array<std::uint8_t, kBlocks.size()>;

  Planner(const Profile& gpu, const Kernel& kernel);
  void learn(std::span<const Choice> choices);
  void tabulate();

  Count resident(Threads threads, Bytes dynamic_shared) const;
  double cost(Threads threads, Bytes dynamic_shared, Count elements) const;
  Obstacle search(const Problem& problem, Plan& plan) const;
  Obstacle search_unranked(const Problem& problem, const SizeClass& known, Plan& plan) const;
  Obstacle try_option(const Problem& problem, const SizeClass& known, const Option& option,
                      Plan& plan) const;
  Obstacle fit_grid(const Problem& problem, Count blocks_per_sm, Plan& plan) const;

  Profile gpu_;
  Kernel kernel_;
  std::optional<Multiprocessor> sm_;
  bool exact_residency_;
  Threads block_limit_;
  Bytes shared_limit_;
  Dim3 max_block_;
  Dim3 max_grid_;
  Dim3 cluster_;
  // By warps in a block, without dynamic shared memory.
  std::array<Count, kMaxThreadsPerBlock / kWarpSize + 1> resident_{};
  std::array<SizeClass, kLargestClass + 1> classes_;
  std::array<Ranking, kBuckets> rankings_{};
  std::array<Shortcut, kBuckets> shortcuts_{};
};

}  // namespace gpuprobe
