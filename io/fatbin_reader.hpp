#pragma once

#include <memory>

#include "core/base/numbers.hpp"
#include "core/kernel/allowance.hpp"
#include "core/kernel/fatbin.hpp"
#include "core/kernel/read_options.hpp"

struct ZSTD_DCtx_s;

namespace gpuprobe {

// The most that one cubin or PTX may take, unpacked.
constexpr Offset kLargestImage = kGiB;

// Adds what the fatbin says of an image, and the image itself does not.
void add_entry_facts(const FatbinEntry& entry, Kernel& kernel);

// The kernel without its resources, once for each of the container's images that holds it.
std::vector<Kernel> sample_images(const Fatbin& fatbin, const Kernel& example);

// Unpacks and reads fatbins, reusing its buffers. Not thread-safe.
class FatbinReader {
 public:
  FatbinReader(const ByteSource& source, const ReadOptions& options);

  // Every image of the container's kernels.
  Result<std::vector<Kernel>> read(const Fatbin& fatbin);
  // One of the container's kernels for each of its targets, without resources, or nothing if it has
  // no kernel. Most often only the smallest image is unpacked, and the headers tell the rest.
  Result<std::vector<Kernel>> sample(const Fatbin& fatbin);
  // Of the kernels that `#if` left out of some images, one for each set of such images. Where there
  // are none, only the start of each cubin is unpacked.
  Result<std::vector<Kernel>> left_out(const Fatbin& fatbin);
  // The first `size` bytes of one image, which last until the next call.
  Result<std::string_view> unpack(const FatbinEntry& entry, Offset size);

 private:
  // Writes `size` bytes, the whole image or its start. Returns another number if it cannot.
  Offset decode(Codec codec, std::string_view packed, Offset size, bool whole);
  void reserve(Offset size);
  // As much of an image as its first `packed_size` bytes give, which may be nothing.
  std::string_view unpack_start(const FatbinEntry& entry, Offset packed_size);
  // False if the images differ in their kernels, or only reading them in full would tell.
  bool has_same_kernels_throughout(const Fatbin& fatbin);
  bool lacks_named_kernel(const FatbinEntry& entry);
  Result<> read_entry(const FatbinEntry& entry, std::vector<Kernel>& kernels);

  const ByteSource& source_;
  // Unless the options have one.
  std::unique_ptr<Allowance> own_allowance_;
  ReadOptions options_;
  // Without what is decided for the container as a whole.
  ReadOptions image_options_;
  std::string packed_;
  // Not a string, since memory that is never written costs nothing when a size field lies.
  std::unique_ptr<char[]> unpacked_;
  Offset capacity_ = 0;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
};

}  // namespace gpuprobe
