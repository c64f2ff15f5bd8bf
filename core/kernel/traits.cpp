#include "core/kernel/traits.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/kernel/sass_addresses.hpp"
#include "core/kernel/sass_flow.hpp"

namespace gpuprobe {
namespace {

using namespace sass;

// For loops whose bound is not in the code.
constexpr Count kTypicalTrips = 8;
constexpr Count kTypicalItems = 256;
// A loop that may end early seldom runs to its bound.
constexpr Count kMostVaryingTrips = 32;
constexpr Count kMostTrips = 1 << 16;
constexpr Count kMostWork = 1 << 30;
// In instructions: more than the rare path of a function such as sinf.
constexpr Count kLongDetour = 200;
// Longer code is judged by its start.
constexpr std::size_t kMostInstructions = 1 << 16;

constexpr std::array kWorkFields{
    &Work::instructions, &Work::memory_accesses, &Work::shared_accesses, &Work::slow_math,
    &Work::load_waits,   &Work::barriers,        &Work::block_atomics};

void add_times(Work& total, const Work& part, Count times) {
  for (const auto field : kWorkFields)
    total.*field = std::clamp<Count>(total.*field + part.*field * times, 0, kMostWork);
}

// Finds the loops, and the stretches that some threads skip. What a branch's condition depends on
// tells who does the work inside, and how often.
class Analysis {
 public:
  Analysis(int sm, std::size_t length) : sm_(sm), flow_(sm) { before_.reserve(length); }

  void read(const Instruction& instruction) {
    const Count here = std::ssize(before_);
    while (!detours_.empty() && detours_.back().end <= here) close_detour();
    before_.push_back(traits_.per_thread);
    flow_.read(instruction, traits_.per_thread);
    addresses_.read(instruction, here);
    const bool is_exit = instruction.op() == Op::kExit;
    if (!is_exit && instruction.op() != Op::kBranch) return;

    const Count target = is_exit ? Count{kMostInstructions} : here + 1 + instruction.jump(sm_);
    const Condition condition = flow_.condition_of(instruction);
    if (target > here && instruction.guard() != kTrue) open_detour({here, target, condition});
    // A second branch to the same head belongs to the same loop.
    if (target >= 0 && target < here && std::exchange(last_head_, target) != target)
      close_loop(target, condition);
  }

  CodeTraits finish() && {
    while (!detours_.empty()) close_detour();
    traits_.accesses = addresses_.patterns();
    return traits_;
  }

 private:
  // Code that a conditional branch or exit skips.
  struct Detour {
    Count start = -1;
    Count end = -1;
    Condition condition;
  };

  Work work_since(Count start) const {
    Work work = traits_.per_thread;
    add_times(work, before_[start], -1);
    return work;
  }

  static bool is_for_first_warp(const Condition& condition) {
    return condition.origins == (kThreadIndex | kPlainIndex) && condition.bound <= 32;
  }

  void open_detour(Detour detour) {
    last_detour_ = detour;
    if (!detour.condition.from(kData) && !is_for_first_warp(detour.condition)) return;
    if (!detours_.empty()) detour.end = std::min(detour.end, detours_.back().end);
    detours_.push_back(detour);
  }

  void close_detour() {
    const Detour detour = detours_.back();
    detours_.pop_back();
    const Work body = work_since(detour.start);
    if (!is_for_first_warp(detour.condition)) {
      traits_.uneven |= body.instructions > kLongDetour;
    } else if (body.barriers == 0) {
      add_times(traits_.first_warp, body, 1);
      add_times(traits_.per_thread, body, -1);
      if (peer_loop_ > detour.start) traits_.peer_instructions = 0;
    }
  }

  void close_loop(Count head, Condition condition) {
    // A branch out of the loop is its `break`.
    if (last_detour_.start >= head && last_detour_.end >= std::ssize(before_))
      condition.origins |= last_detour_.condition.origins;
    // A grid-stride loop runs once for each element, which is the unit of all these counts.
    if (condition.from(kGridSize)) return;
    const Work body = work_since(head);
    const bool by_block_size = condition.from(kBlockSize) && !condition.from(kData);
    if (by_block_size && body.barriers > 0) {
      close_barrier_loop(head, body);
    } else if (by_block_size && condition.from(kThreadIndex) && !condition.from(kBlockIndex)) {
      share_out(body, condition.bound > 0 ? std::min(condition.bound, kMostTrips) : kTypicalItems);
      addresses_.repeat_since(head, 0);
    } else if (condition.origins == kBlockSize && condition.step != 0) {
      // Any later one only finishes what the first, unrolled one left.
      if (traits_.peer_instructions > 0) return;
      traits_.peer_instructions = std::max<Count>(1, body.instructions / std::abs(condition.step));
      peer_loop_ = head;
    } else {
      addresses_.repeat_since(head, repeat(body, condition));
    }
  }

  // With a loop over the block inside it, it walks through tiles, whose sum no block size changes.
  void close_barrier_loop(Count head, const Work& body) {
    if (peer_loop_ < head) {
      traits_.tree_barriers += body.barriers;
      return;
    }
    add_times(traits_.per_thread, {.instructions = std::exchange(traits_.peer_instructions, 0)},
              kTypicalItems);
    share_out(body, kTypicalItems);
  }

  void share_out(const Work& body, Count items) {
    traits_.block_items = std::max(traits_.block_items, items);
    // The compiler unrolls such a loop four times, if at all.
    const bool unrolled = body.shared_accesses % 4 == 0 && body.memory_accesses % 4 == 0;
    add_times(traits_.per_block, body, unrolled ? items / 4 : items);
    add_times(traits_.per_thread, body, -1);
  }

  // Returns the trips.
  Count repeat(const Work& body, const Condition& condition) {
    const bool varies =
        condition.from(kData) || (condition.from(kBlockIndex) && condition.from(kThreadIndex));
    const Count counted =
        condition.step == 0 ? 0 : (condition.bound - condition.start) / condition.step;
    const Count trips =
        counted <= 0 ? kTypicalTrips : std::min(counted, varies ? kMostVaryingTrips : kMostTrips);
    traits_.uneven |= varies;
    add_times(traits_.per_thread, body, trips - 1);
    return trips;
  }

  int sm_;
  Flow flow_;
  Addresses addresses_;
  CodeTraits traits_;
  // The work done before each instruction.
  std::vector<Work> before_;
  // The open ones that matter, innermost last; and the last of any kind.
  std::vector<Detour> detours_;
  Detour last_detour_;
  Count last_head_ = -1;
  Count peer_loop_ = -1;
};

}  // namespace

std::optional<CodeTraits> read_traits(std::string_view code, int sm) {
  if (sm < 70) return std::nullopt;
  const auto at = [&](std::size_t index) {
    return Instruction(code.data() + index * kInstructionBytes);
  };
  const std::size_t length = code.size() / kInstructionBytes;
  // What follows the last EXIT is padding, and subroutines for rare cases.
  std::size_t end = length;
  while (end > 0 && at(end - 1).op() != Op::kExit) --end;
  end = std::min(end, kMostInstructions);

  Analysis analysis(sm, end);
  for (std::size_t i = 0; i < end; ++i) analysis.read(at(i));
  CodeTraits traits = std::move(analysis).finish();
  traits.instructions = static_cast<Count>(length);
  return traits;
}

}  // namespace gpuprobe
