#pragma once

#include <cstddef>
#include <cstdint>

// Places arrays in dynamic shared memory so that each is aligned. It needs no library, and works
// at compile time, on the host and in device code:
//
//   const auto plan = gpuprobe::layout(gpuprobe::array_of<bool>(3), gpuprobe::array_of<double>(n));
//   kernel<<<grid, block, plan.size>>>(plan);
//   double* sums = plan.at<double>(shared, 1);  // extern __shared__ __align__(16) char shared[];

#ifdef __CUDACC__
#define GPUPROBE_ANYWHERE __host__ __device__
#else
#define GPUPROBE_ANYWHERE
#endif

namespace gpuprobe {

// Sizes stop here instead of wrapping round, so that an absurd layout is refused at the launch.
constexpr std::uint64_t kLayoutOverflow = INT64_MAX;

struct ArrayShape {
  std::uint64_t element_size;
  // At least 1.
  std::uint64_t alignment;
  std::uint64_t count;

  GPUPROBE_ANYWHERE constexpr bool aligned_at(std::uint64_t offset) const {
    return offset % alignment == 0;
  }
  // The first aligned offset from `offset` on.
  GPUPROBE_ANYWHERE constexpr std::uint64_t start_from(std::uint64_t offset) const {
    if (offset > kLayoutOverflow - alignment) return kLayoutOverflow;
    return (offset + alignment - 1) / alignment * alignment;
  }
  // One past its last byte.
  GPUPROBE_ANYWHERE constexpr std::uint64_t end_from(std::uint64_t offset) const {
    const bool overflows = offset > kLayoutOverflow ||
                           (element_size > 0 && count > (kLayoutOverflow - offset) / element_size);
    return overflows ? kLayoutOverflow : offset + element_size * count;
  }
};

template <class T>
GPUPROBE_ANYWHERE constexpr ArrayShape array_of(std::uint64_t count) {
  return {sizeof(T), alignof(T), count};
}

template <std::size_t N>
struct Layout {
  std::uint64_t offsets[N];
  // The dynamic shared memory to launch with.
  std::uint64_t size;

  template <class T>
  GPUPROBE_ANYWHERE T* at(void* base, std::size_t array) const {
    return reinterpret_cast<T*>(static_cast<char*>(base) + offsets[array]);
  }
};

// In the order given, with the least padding that aligns each.
template <class... Shapes>
GPUPROBE_ANYWHERE constexpr Layout<sizeof...(Shapes)> layout(Shapes... shapes) {
  const ArrayShape arrays[] = {shapes...};
  Layout<sizeof...(Shapes)> result{};
  for (std::size_t i = 0; i < sizeof...(Shapes); ++i) {
    result.offsets[i] = arrays[i].start_from(result.size);
    result.size = arrays[i].end_from(result.offsets[i]);
  }
  return result;
}

// Whether two arrays at these offsets share a byte.
GPUPROBE_ANYWHERE constexpr bool overlap(const ArrayShape& a, std::uint64_t a_offset,
                                         const ArrayShape& b, std::uint64_t b_offset) {
  return a.count > 0 && b.count > 0 && a_offset < b.end_from(b_offset) &&
         b_offset < a.end_from(a_offset);
}

// Whether the arrays are aligned and apart at the offsets that a program chose itself.
template <std::size_t N, class... Shapes>
GPUPROBE_ANYWHERE constexpr bool offsets_are_safe(const std::uint64_t (&offsets)[N],
                                                  Shapes... shapes) {
  static_assert(N == sizeof...(Shapes), "give one offset for each array");
  const ArrayShape arrays[] = {shapes...};
  for (std::size_t i = 0; i < N; ++i) {
    if (!arrays[i].aligned_at(offsets[i])) return false;
    for (std::size_t j = 0; j < i; ++j) {
      if (overlap(arrays[i], offsets[i], arrays[j], offsets[j])) return false;
    }
  }
  return true;
}

}  // namespace gpuprobe
