#pragma once

#include "core/kernel/byte_source.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {

enum class Codec { kNone, kLz4, kZstd };

// Where one cubin or PTX lies.
struct FatbinEntry {
  Target target;
  Codec codec = Codec::kNone;
  Offset offset = 0;
  Offset size = 0;
  Offset unpacked_size = 0;
  // Of PTX: 90 for ISA 9.0.
  Count version = 0;
};

// One module's images, of which the driver loads one.
struct Fatbin {
  std::vector<FatbinEntry> entries;
  // It holds link-time IR, which only NVIDIA's linker reads.
  bool has_lto = false;
  Offset end = 0;
};

bool is_fatbin(std::string_view start);

// The containers that fill a range, with only zeros between them.
Result<std::vector<Fatbin>> read_fatbins(const ByteSource& source, Offset offset, Offset size);

// The containers that lie among other data in a range.
Result<std::vector<Fatbin>> find_fatbins(const ByteSource& source, Offset offset, Offset size);

}  // namespace gpuprobe
