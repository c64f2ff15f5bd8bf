#include "core/kernel/traits.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/kernel/sass.hpp"

namespace gpuprobe {
namespace {

using sass::Instruction;
using sass::Op;

// What a value was computed from.
enum Origin : std::uint8_t {
  kThreadIndex = 1,
  kBlockIndex = 2,
  kBlockSize = 4,
  kGridSize = 8,
  kData = 16,
};

// For loops whose bound is not in the code.
constexpr Count kTypicalTrips = 8;
constexpr Count kTypicalItems = 256;
// A loop that may end early seldom runs to its bound.
constexpr Count kMostVaryingTrips = 32;
// In instructions: more than the rare path of a function such as sinf.
constexpr Count kLongLoop = 200;
constexpr Count kMostTrips = 1 << 16;
constexpr Count kMostWork = 1 << 30;
// Longer code is judged by its start.
constexpr std::size_t kMostInstructions = 1 << 16;

constexpr std::array kWorkFields{
    &Work::instructions, &Work::memory_accesses, &Work::shared_accesses, &Work::slow_math,
    &Work::load_waits,   &Work::barriers,        &Work::block_atomics};

void add_times(Work& total, const Work& part, Count times) {
  for (const auto field : kWorkFields)
    total.*field = std::clamp<Count>(total.*field + part.*field * times, 0, kMostWork);
}

struct Value {
  std::uint8_t origins = 0;
  // The constant that was last added to it, as to a loop's counter.
  std::int32_t step = 0;
  // It has arrived once the thread has waited this often.
  std::uint32_t arrival = 0;
};

struct Condition {
  std::uint8_t origins = 0;
  // The constant that a counter is compared with, and the counter's step.
  Count bound = 0;
  Count step = 0;
};

// Reads the code once from top to bottom, following what each register depends on. A backward
// branch closes a loop, and what its condition depends on tells which kind of loop it is.
class Analysis {
 public:
  Analysis(int sm, std::size_t length) : sm_(sm) { before_.reserve(length); }

  void read(const Instruction& instruction) {
    before_.push_back(traits_.per_thread);
    Work& work = traits_.per_thread;
    ++work.instructions;
    switch (instruction.op()) {
      case Op::kSlowBinary:
        ++work.slow_math;
        [[fallthrough]];
      case Op::kBinary:
        return write(instruction, use(instruction.a()) | use_b(instruction));
      case Op::kSlowUnary:
        ++work.slow_math;
        [[fallthrough]];
      case Op::kUnary:
        return write(instruction, use_b(instruction));
      case Op::kTernary:
        return write(instruction, use(instruction.a()) | use_b(instruction) | use(instruction.c()));
      case Op::kSelect:
        return write(instruction, use(instruction.a()) | use_b(instruction) |
                                      conditions_[instruction.combined()].origins);
      case Op::kAdd:
      case Op::kAdd3:
        return add(instruction);
      case Op::kCompare:
        return compare(instruction);
      case Op::kReadSpecial:
        return write(instruction, special_origin(instruction.special_register()));
      case Op::kLoadConstant:
        return write(instruction, constant_origin(instruction));
      case Op::kLoad:
        ++work.memory_accesses;
        load(instruction);
        values_[instruction.destination()].arrival = waits_ + 1;
        return;
      case Op::kLoadShared:
        ++work.shared_accesses;
        return load(instruction);
      case Op::kStoreShared:
        ++work.shared_accesses;
        use(instruction.b());
        return;
      case Op::kAtomic:
        work.block_atomics += synchronized_ && !(use(instruction.a()) & (kBlockIndex | kData));
        [[fallthrough]];
      case Op::kStore:
        ++work.memory_accesses;
        use(instruction.b());
        return;
      case Op::kBarrier:
        ++work.barriers;
        synchronized_ = true;
        return;
      case Op::kBranch:
        return branch(instruction);
      case Op::kExit:
      case Op::kControl:
        return;
    }
  }

  const CodeTraits& traits() const { return traits_; }

 private:
  static int special_origin(unsigned number) {
    // SR_TID.X to .Z, and SR_CTAID.X to .Z
    return number - 0x21 < 3 ? kThreadIndex : number - 0x25 < 3 ? kBlockIndex : 0;
  }

  int constant_origin(const Instruction& instruction) const {
    const auto address = instruction.constant();
    if (!address) return 0;
    // The driver puts blockDim and then gridDim here.
    const unsigned offset = *address - (sm_ < 100 ? 0 : 0x360);
    return offset < 12 ? kBlockSize : offset < 24 ? kGridSize : 0;
  }

  int use(unsigned number) {
    const Value& value = values_[number];
    if (value.arrival > waits_) {
      ++waits_;
      ++traits_.per_thread.load_waits;
    }
    return value.origins;
  }
  int use_b(const Instruction& instruction) {
    return use(instruction.b()) | constant_origin(instruction);
  }

  void write(const Instruction& instruction, int origins) {
    if (instruction.destination() == sass::kZero) return;
    Value* value = &values_[instruction.destination()];
    if (instruction.guard() != sass::kTrue)
      origins |= value->origins | conditions_[instruction.guard()].origins;
    *value = {static_cast<std::uint8_t>(origins)};
    if (instruction.is_wide() && instruction.destination() + 1 < sass::kZero) value[1] = *value;
  }

  // What all threads of a block load from one address is the same for all of them.
  void load(const Instruction& instruction) {
    const int address = use(instruction.a());
    write(instruction, address & (kThreadIndex | kData) ? kData : address);
  }

  void add(const Instruction& instruction) {
    const int third = instruction.op() == Op::kAdd3 ? use(instruction.c()) : 0;
    write(instruction, use(instruction.a()) | use_b(instruction) | third);
    values_[instruction.destination()].step = instruction.immediate().value_or(0);
  }

  void compare(const Instruction& instruction) {
    if (instruction.result() % sass::kUniformPredicate == sass::kTrue) return;
    latest_ = instruction.low_half() ? conditions_[*instruction.low_half()]
                                     : Condition{.bound = instruction.immediate().value_or(0),
                                                 .step = values_[instruction.a()].step};
    latest_.origins |=
        use(instruction.a()) | use_b(instruction) | conditions_[instruction.combined()].origins;
    conditions_[instruction.result()] = latest_;
  }

  void branch(const Instruction& instruction) {
    const Count here = std::ssize(before_) - 1;
    const Count target = here + 1 + instruction.jump(sm_);
    const bool guarded = instruction.guard() != sass::kTrue;
    Condition condition = guarded ? conditions_[instruction.guard()] : latest_;
    condition.origins |= conditions_[instruction.combined()].origins;
    if (target > here && guarded) exit_ = {here, target, condition.origins};
    if (guarded && (condition.origins & kData))
      divergent_until_ = std::max(divergent_until_, target);
    // A second branch to the same head belongs to the same loop.
    if (target < 0 || target >= here || std::exchange(last_head_, target) == target) return;
    if (exit_.source >= target && exit_.target > here) condition.origins |= exit_.origins;
    Work body = traits_.per_thread;
    add_times(body, before_[target], -1);
    close_loop(body, condition);
  }

  void close_loop(const Work& body, const Condition& condition) {
    const auto from = [&](int origins) { return (condition.origins & origins) != 0; };
    // A grid-stride loop runs once for each element, which is the unit of all these counts.
    if (from(kGridSize)) return;
    if (from(kBlockSize) && body.barriers > 0 && !from(kData)) {
      traits_.tree_barriers += body.barriers;
    } else if (from(kBlockSize) && from(kThreadIndex) && !from(kBlockIndex | kData)) {
      const Count items =
          condition.bound > 0 ? std::min(condition.bound, kMostTrips) : kTypicalItems;
      traits_.block_items = std::max(traits_.block_items, items);
      // The compiler unrolls such a loop four times, if at all.
      const bool unrolled = body.shared_accesses % 4 == 0 && body.memory_accesses % 4 == 0;
      add_times(traits_.per_block, body, unrolled ? items / 4 : items);
      add_times(traits_.per_thread, body, -1);
    } else {
      const bool varies = from(kData) || (from(kBlockIndex) && from(kThreadIndex));
      const Count counted = condition.step == 0 ? 0 : std::abs(condition.bound / condition.step);
      const Count trips =
          counted == 0 ? kTypicalTrips : std::min(counted, varies ? kMostVaryingTrips : kMostTrips);
      const bool some_skip =
          std::ssize(before_) <= divergent_until_ && trips * body.instructions > kLongLoop;
      traits_.uneven |= varies || some_skip;
      add_times(traits_.per_thread, body, trips - 1);
    }
  }

  struct ForwardBranch {
    Count source = -1;
    Count target = -1;
    std::uint8_t origins = 0;
  };

  int sm_;
  CodeTraits traits_;
  // The work done before each instruction.
  std::vector<Work> before_;
  std::array<Value, sass::kRegisters> values_{};
  std::array<Condition, sass::kPredicates> conditions_{};
  Condition latest_;
  // The last conditional branch ahead, which may be a loop's `break`.
  ForwardBranch exit_;
  // Up to here, a branch on data lets some threads skip the code.
  Count divergent_until_ = 0;
  Count last_head_ = -1;
  std::uint32_t waits_ = 0;
  bool synchronized_ = false;
};

}  // namespace

std::optional<CodeTraits> read_traits(std::string_view code, int sm) {
  if (sm < 70) return std::nullopt;
  const auto at = [&](std::size_t index) {
    return Instruction(code.data() + index * sass::kInstructionBytes);
  };
  const std::size_t length = code.size() / sass::kInstructionBytes;
  // What follows the last EXIT is padding, and subroutines for rare cases.
  std::size_t end = length;
  while (end > 0 && at(end - 1).op() != Op::kExit) --end;
  end = std::min(end, kMostInstructions);

  Analysis analysis(sm, end);
  for (std::size_t i = 0; i < end; ++i) analysis.read(at(i));
  CodeTraits traits = analysis.traits();
  traits.instructions = static_cast<Count>(length);
  return traits;
}

}  // namespace gpuprobe
