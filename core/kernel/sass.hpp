#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

// The 128-bit machine instructions of sm_70 and later, as far as the cost model needs them. NVIDIA
// does not document the encoding: it was read off nvdisasm's listings for sm_75 to sm_120.
namespace gpuprobe::sass {

constexpr std::size_t kInstructionBytes = 16;

enum class Op : std::uint8_t {
  // By how many of the operands A, B and C they read. A unary one reads B.
  kBinary,
  kTernary,
  kUnary,
  kSlowBinary,
  kSlowUnary,
  kShift,
  kSelect,
  kAdd,
  kAdd3,
  kCompare,
  kReadSpecial,
  kLoadConstant,
  kLoad,
  kStore,
  kLoadShared,
  kStoreShared,
  kAtomic,
  kBarrier,
  kBranch,
  kExit,
  // Writes no register.
  kControl,
};

// By the low nine bits of an instruction. The next three say where its operands come from.
constexpr std::array<Op, 512> kOps = [] {
  std::array<Op, 512> ops{};
  const auto set = [&](Op op, std::initializer_list<int> codes) {
    for (const int code : codes) ops[code] = op;
  };
  for (int code = 0x100; code < 0x200; ++code) ops[code] = Op::kControl;
  // LOP3, PRMT, FFMA, IMAD, HFMA2, and their uniform twins
  set(Op::kTernary, {0x012, 0x016, 0x023, 0x024, 0x025, 0x027, 0x031});
  set(Op::kTernary, {0x092, 0x096, 0x0a4, 0x0a5});
  // LEA, SHF, ULEA, USHF
  set(Op::kShift, {0x011, 0x019, 0x091, 0x099});
  // MOV, CS2R, IABS, I2FP, UMOV
  set(Op::kUnary, {0x002, 0x005, 0x013, 0x045, 0x082});
  // DMUL, DADD, DFMA
  set(Op::kSlowBinary, {0x028, 0x029, 0x02b});
  // FLO, BREV, F2F, F2I, I2F, FRND, MUFU, POPC
  set(Op::kSlowUnary,
      {0x100, 0x101, 0x104, 0x105, 0x106, 0x107, 0x108, 0x109, 0x110, 0x111, 0x112});
  // SEL, FSEL, USEL
  set(Op::kSelect, {0x007, 0x008, 0x087});
  // IADD, VIADD; IADD3, UIADD3
  set(Op::kAdd, {0x035, 0x036});
  set(Op::kAdd3, {0x010, 0x090, 0x097});
  // FSETP, ISETP, DSETP, UISETP
  set(Op::kCompare, {0x00b, 0x00c, 0x02a, 0x08c});
  // S2R, S2UR
  set(Op::kReadSpecial, {0x119, 0x1c3});
  // ULDC, LDC, LDCU
  set(Op::kLoadConstant, {0x0b9, 0x182, 0x1ac});
  // TEX, TLD, LD, LDG, LDL
  set(Op::kLoad, {0x160, 0x161, 0x166, 0x167, 0x180, 0x181, 0x183});
  // ST, STG, STL
  set(Op::kStore, {0x185, 0x186, 0x187});
  // LDS, SHFL; STS, ATOMS, LDGSTS
  set(Op::kLoadShared, {0x184, 0x189});
  set(Op::kStoreShared, {0x188, 0x18c, 0x18d, 0x1ae});
  // ATOM, RED, ATOMG
  set(Op::kAtomic, {0x18a, 0x18b, 0x18e, 0x1a3, 0x1a6, 0x1a8, 0x1a9});
  set(Op::kBarrier, {0x11d});
  set(Op::kBranch, {0x147});
  set(Op::kExit, {0x14d});
  // PLOP3
  set(Op::kControl, {0x01c});
  return ops;
}();

// The instructions that indices and addresses are made with.
enum class IndexOp : std::uint8_t {
  kOther,
  kMultiply,
  kMultiplyHigh,
  kShift,
  kShiftAdd,
  kMove,
  // The compiler also moves a constant with a half-precision 0 * 0 + constant.
  kMoveAsHalves,
  // Adds two operands and takes the minimum or maximum with the third.
  kOfThree,
};

// A register or a number in the instruction. With neither, it is in constant memory.
struct Operand {
  std::optional<unsigned> number;
  std::optional<std::int32_t> immediate;
};

// The special registers that hold threadIdx.x and blockIdx.x. Those for y and z follow.
constexpr unsigned kThreadIndexRegister = 0x21;
constexpr unsigned kBlockIndexRegister = 0x25;

// Registers are numbered in one range: the threads' own, then the warp's uniform ones.
constexpr unsigned kZero = 255;
constexpr unsigned kUniform = 256;
constexpr unsigned kRegisters = 512;
// Likewise predicates.
constexpr unsigned kTrue = 7;
constexpr unsigned kUniformPredicate = 8;
constexpr unsigned kPredicates = 16;

class Instruction {
 public:
  explicit Instruction(const char* bytes) { std::memcpy(words_.data(), bytes, kInstructionBytes); }

  Op op() const { return kOps[code()]; }
  bool is_uniform() const {
    return (code() & 0x180) == 0x080 || code() == 0x1c3 || code() == 0x1ac;
  }

  // IMAD.WIDE, which makes most addresses and indices, writes two registers.
  bool is_wide() const { return code() == 0x025; }

  unsigned destination() const { return own(bits(16, 8)); }
  unsigned a() const { return own(bits(24, 8)); }
  // An instruction has at most one operand that is not a register. It sits where B would.
  unsigned b() const {
    return form() == 1 ? own(bits(32, 8)) : form() >= 6 ? kUniform + bits(32, 8) : kZero;
  }
  unsigned c() const { return own(bits(64, 8)); }
  std::optional<std::int32_t> immediate() const {
    if (form() != 2 && form() != 4) return std::nullopt;
    return static_cast<std::int32_t>(bits(32, 32));
  }
  // The offset into constant memory, with the bank above bit 16.
  std::optional<unsigned> constant() const {
    if (code() == 0x1ac) return bits(37, 21);
    if (form() != 3 && form() != 5) return std::nullopt;
    return bits(38, 21);
  }
  unsigned special_register() const { return bits(72, 8); }

  IndexOp index_op() const {
    switch (code()) {
      case 0x024:  // IMAD
      case 0x025:  // IMAD.WIDE
        return IndexOp::kMultiply;
      case 0x027:  // IMAD.HI
        return IndexOp::kMultiplyHigh;
      case 0x019:  // SHF
        return IndexOp::kShift;
      case 0x011:  // LEA
        return IndexOp::kShiftAdd;
      case 0x002:  // MOV
      case 0x082:  // UMOV
        return IndexOp::kMove;
      case 0x031:  // HFMA2
        return IndexOp::kMoveAsHalves;
      case 0x035:  // HFMA2.MMA, which shares its code with IADD
        return has_operand_in_c() ? IndexOp::kMoveAsHalves : IndexOp::kOther;
      case 0x046:  // VIADDMNMX
        return IndexOp::kOfThree;
      default:
        return IndexOp::kOther;
    }
  }
  // The operands in the order of the arithmetic. When the third is no register of the thread's, it
  // takes B's place in the instruction, and the second moves to C's.
  bool has_operand_in_c() const { return form() == 2 || form() == 3 || form() == 7; }
  Operand second() const { return has_operand_in_c() ? Operand{c()} : in_place_of_b(); }
  Operand third() const { return has_operand_in_c() ? in_place_of_b() : Operand{c()}; }
  bool shifts_right() const { return bits(76, 1) != 0; }
  bool takes_high_half() const { return bits(80, 1) != 0; }
  int shift_before_add() const { return static_cast<int>(bits(75, 5)); }

  // LD, LDG, ST, STG and the atomics. The address is A plus an offset.
  bool accesses_global_memory() const {
    return code() == 0x180 || code() == 0x181 || code() == 0x185 || code() == 0x186 ||
           op() == Op::kAtomic;
  }
  std::int32_t address_offset() const { return static_cast<std::int32_t>(bits(32, 32)) >> 8; }
  // Of a load or a store.
  int access_bytes() const {
    constexpr std::array kSizes{1, 1, 2, 2, 4, 8, 16, 16};
    return op() == Op::kAtomic ? 4 : kSizes[bits(73, 3)];
  }

  // The predicate that it runs under.
  unsigned guard() const {
    const bool uniform_branch = op() == Op::kBranch && form() == 2;
    return uniform_branch ? kUniformPredicate + bits(24, 3) : bits(12, 3);
  }
  // What a comparison sets, and the predicate that it is combined with.
  unsigned result() const { return own_predicate(bits(81, 3)); }
  unsigned combined() const { return own_predicate(bits(87, 3)); }
  // A 64-bit comparison takes two instructions. This is the result of the first.
  std::optional<unsigned> low_half() const {
    if ((code() & 0x7f) != 0x0c || bits(72, 1) == 0) return std::nullopt;
    return own_predicate(bits(68, 3));
  }

  // A branch's target, in instructions from the next one.
  std::int64_t jump(int sm) const {
    const std::int64_t upper = static_cast<std::int32_t>(bits(32, 32));
    return sm < 90 ? upper / 16 : ((upper >> 2) * 256 + bits(16, 8)) / 4;
  }

 private:
  unsigned bits(unsigned first, unsigned count) const {
    return (words_[first / 64] >> first % 64) & ((std::uint64_t{1} << count) - 1);
  }
  unsigned code() const { return bits(0, 9); }
  unsigned form() const { return bits(9, 3); }
  Operand in_place_of_b() const {
    if (form() == 1 || form() >= 6) return {.number = b()};
    return {.immediate = immediate()};
  }
  unsigned own(unsigned number) const { return is_uniform() ? kUniform + number : number; }
  unsigned own_predicate(unsigned number) const {
    return is_uniform() ? kUniformPredicate + number : number;
  }

  std::array<std::uint64_t, 2> words_;
};

}  // namespace gpuprobe::sass
