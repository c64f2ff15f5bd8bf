#pragma once

#include <gpuprobe/types/basic.hpp>
#include <memory>

namespace gpuprobe::dry {

using Address = std::uint64_t;

// Counts the kernels that would have run so far, and so dates what the host wrote.
using Epoch = Count;

// What device memory holds, as far as the host put it there. Device addresses have no memory
// behind them, so that a model of 70 GB costs nothing. Not thread-safe.
class Contents {
 public:
  // The first of several reasons is the strongest.
  enum class Doubt { kNone, kKernelMayHaveWritten, kNotKept };

  // A range of addresses, and the first epoch in which a kernel could reach it.
  struct Range {
    Address start;
    Bytes size;
    std::optional<Epoch> reachable_since;
  };

  void kernel_ran() { ++epoch_; }
  Epoch epoch() const { return epoch_; }

  // Keeps the bytes, unless too many are kept already.
  void write(Address start, std::string_view bytes);
  // Repeats `pattern` over the range.
  void fill(Address start, Bytes size, std::string_view pattern);
  void copy(Address target, const Range& source);
  void forget(Address start, Bytes size);
  // The range holds something that is not known.
  void lose(Address start, Bytes size);

  // Bytes that are in doubt read as 0, unless the range is just what one call wrote: kernels leave
  // their inputs alone, while a part of an old write is more likely memory that was used again.
  Doubt read(const Range& source, char* out) const;

 private:
  struct Extent {
    Bytes size = 0;
    // Null where the bytes are not known. Shorter than the extent, it repeats.
    std::shared_ptr<const std::string> bytes;
    // Where in `bytes` the extent starts.
    Bytes skew = 0;
    Epoch written = 0;
    Doubt doubt = Doubt::kNone;
    // No later write has cut it.
    bool whole = true;
  };
  using Pieces = std::vector<std::pair<Address, Extent>>;

  // Cover the range exactly, with every doubt marked.
  Pieces pieces_of(const Range& range) const;
  void split_at(Address address);
  void put(Address start, Extent extent);

  std::map<Address, Extent> extents_;
  Epoch epoch_ = 0;
  // Shared with the buffers, each of which takes itself off.
  std::shared_ptr<Bytes> kept_ = std::make_shared<Bytes>(0);
};

}  // namespace gpuprobe::dry
