#include "run/dry/gpu/contents.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/numbers.hpp"

namespace gpuprobe::dry {
namespace {

// Weights fill the first allowance. The second leaves room for the small values that steer a
// program.
constexpr Bytes kMostKept = 256 * kMiB;
constexpr Bytes kMostKeptWithSmallCopies = 512 * kMiB;
constexpr Bytes kSmallCopy = 64 * kKiB;

void repeat_into(char* out, Bytes size, std::string_view pattern, Bytes skew) {
  Bytes done = 0;
  for (Bytes at = skew % std::ssize(pattern); done < std::min(size, std::ssize(pattern)); at = 0) {
    const Bytes part =
        std::min({size - done, std::ssize(pattern) - done, std::ssize(pattern) - at});
    std::memcpy(out + done, pattern.data() + at, part);
    done += part;
  }
  for (; done < size; done *= 2) std::memcpy(out + done, out, std::min(done, size - done));
}

}  // namespace

void Contents::split_at(Address address) {
  auto before = extents_.lower_bound(address);
  if (before == extents_.begin()) return;
  auto& [start, head] = *--before;
  const auto kept = static_cast<Bytes>(address - start);
  if (kept >= head.size) return;
  head.whole = false;
  Extent tail = head;
  tail.size -= kept;
  tail.skew += kept;
  head.size = kept;
  extents_.emplace(address, std::move(tail));
}

void Contents::forget(Address start, Bytes size) {
  split_at(start);
  split_at(start + size);
  extents_.erase(extents_.lower_bound(start), extents_.lower_bound(start + size));
}

void Contents::put(Address start, Extent extent) {
  if (extent.size == 0) return;
  forget(start, extent.size);
  extent.written = epoch_;
  extents_.emplace(start, std::move(extent));
}

void Contents::write(Address start, std::string_view bytes) {
  const Bytes size = std::ssize(bytes);
  forget(start, size);
  if (*kept_ + size > (size <= kSmallCopy ? kMostKeptWithSmallCopies : kMostKept)) {
    return put(start, {.size = size, .doubt = Doubt::kNotKept});
  }
  *kept_ += size;
  const auto release = [kept = kept_](const std::string* buffer) {
    *kept -= std::ssize(*buffer);
    delete buffer;
  };
  put(start, {.size = size, .bytes = {new std::string(bytes), release}});
}

void Contents::fill(Address start, Bytes size, std::string_view pattern) {
  put(start, {.size = size, .bytes = std::make_shared<std::string>(pattern)});
}

void Contents::lose(Address start, Bytes size) {
  put(start, {.size = size, .doubt = Doubt::kNotKept});
}

Contents::Pieces Contents::pieces_of(const Range& range) const {
  Pieces pieces;
  const Address end = range.start + range.size;
  auto next = extents_.upper_bound(range.start);
  if (next != extents_.begin() &&
      std::prev(next)->first + std::prev(next)->second.size > range.start)
    --next;
  for (Address at = range.start; at < end;) {
    // Memory that nothing has written, up to the next extent.
    Extent piece{.size = static_cast<Bytes>(
                     (next == extents_.end() ? end : std::min(end, next->first)) - at)};
    if (next != extents_.end() && next->first <= at) {
      const auto& [start, extent] = *next++;
      piece = extent;
      piece.skew += static_cast<Bytes>(at - start);
      piece.size = static_cast<Bytes>(std::min(end, start + extent.size) - at);
      piece.whole &= piece.size == extent.size && piece.size == range.size;
    }
    if (range.reachable_since && epoch_ > std::max(*range.reachable_since, piece.written)) {
      piece.doubt = Doubt::kKernelMayHaveWritten;
    }
    if (piece.doubt != Doubt::kNone && !piece.whole) piece.bytes = nullptr;
    at += pieces.emplace_back(at, std::move(piece)).second.size;
  }
  return pieces;
}

void Contents::copy(Address target, const Range& source) {
  for (auto& [start, piece] : pieces_of(source)) put(target + (start - source.start), piece);
}

Contents::Doubt Contents::read(const Range& source, char* out) const {
  Doubt doubt = Doubt::kNone;
  for (const auto& [start, piece] : pieces_of(source)) {
    char* const to = out + (start - source.start);
    if (piece.bytes) {
      repeat_into(to, piece.size, *piece.bytes, piece.skew);
    } else {
      std::memset(to, 0, piece.size);
    }
    if (piece.doubt != Doubt::kNone && doubt != Doubt::kKernelMayHaveWritten) doubt = piece.doubt;
  }
  return doubt;
}

}  // namespace gpuprobe::dry
