#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

// A GPU's facts as ranges. A need at or below `low` is met, one above `high` is not, and one in
// between is unknown. A fact that was probed or listed has both ends equal. Rules read these, and
// never Profile's `global_memory` or `multiprocessors`.
namespace gpuprobe {

// The memory that programs can use, before any context is made. It leaves out what the driver keeps
// and, on an integrated GPU, what the operating system needs. It takes no account of `free_memory`.
std::optional<Range> memory_of(const Profile& gpu);

// The multiprocessors that a context gets.
std::optional<Range> multiprocessors_of(const Profile& gpu);

// One profile for a card that is one of `variants`, which must not be empty. Its memory and
// multiprocessors span theirs, and any other fact on which they differ is unknown.
Profile any_of_variants(std::span<const Profile> variants);

// "28", "4 to 8", "14.55 GiB to 16 GiB".
std::string range_text(Range range, bool in_bytes);

}  // namespace gpuprobe
