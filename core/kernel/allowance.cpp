#include "core/kernel/allowance.hpp"

#include "core/base/numbers.hpp"

namespace gpuprobe {

bool Allowance::draw(std::atomic<Offset>& used, Offset amount, Offset base, Offset for_each_byte) {
  const bool within = (used += amount) <= base + for_each_byte * file_size_;
  if (!within) spent_ = true;
  return within;
}

Result<> Allowance::unpack(Offset bytes) {
  // Real device code compresses about 10 to 1. A file of zeros can reach 30,000 to 1.
  constexpr Bytes kBase = 128 * kMiB;
  constexpr Offset kRatio = 200;
  if (draw(unpacked_, bytes, kBase, kRatio)) return {};
  return too_large("it unpacks past the limit of ", size_text(kBase), " plus ", kRatio,
                   " times the file's size");
}

Result<> Allowance::describe(Offset bytes) {
  constexpr Bytes kBase = 256 * kMiB;
  constexpr Offset kRatio = 40;
  if (draw(described_, bytes, kBase, kRatio)) return {};
  return too_large("its kernels and their names take more memory than the limit of ",
                   size_text(kBase), " plus ", kRatio, " times the file's size");
}

Result<> Allowance::describe(const Kernel& kernel) {
  return describe(sizeof kernel + kernel.name.size() + kernel.demangled.size() +
                  kernel.pointers.size() * sizeof(PointerNeed));
}

Result<> Allowance::follow(Offset steps) {
  constexpr Offset kBase = 100'000'000;
  if (draw(followed_, steps, kBase, 1)) return {};
  return too_large("following its kernels' calls takes more than the limit of ", kBase,
                   " steps plus one for each byte of the file");
}

}  // namespace gpuprobe
