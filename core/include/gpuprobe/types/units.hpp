// The units and sizes that every other type is made of.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Gives the names and types of a struct's fields to detail/fingerprint.hpp.
#define GPUPROBE_MEMBERS(Type, ...)                                         \
  template <class Hash>                                                     \
  constexpr std::uint64_t hash_members(const Type*, Hash) {                 \
    struct Members : Type {                                                 \
      using Types [[maybe_unused]] = decltype(Hash::types_of(__VA_ARGS__)); \
    };                                                                      \
    return Hash::of(#__VA_ARGS__, typename Members::Types{});               \
  }

// Lists a struct's fields, in the order of their declaration, for JSON, stored bodies, Protobuf and
// TypeScript. Only gpuprobe's own build needs Boost.
#ifdef GPUPROBE_BUILD
#include <boost/describe/class.hpp>
#define GPUPROBE_FIELDS(Type, ...)                               \
  constexpr const char* type_name(const Type*) { return #Type; } \
  GPUPROBE_MEMBERS(Type, __VA_ARGS__)                            \
  BOOST_DESCRIBE_STRUCT(Type, (), (__VA_ARGS__))
#else
#define GPUPROBE_FIELDS GPUPROBE_MEMBERS
#endif

namespace gpuprobe {

using Bytes = std::int64_t;
using Threads = std::int64_t;
using Registers = std::int64_t;
using Count = std::int64_t;

struct Dim3 {
  Count x = 1;
  Count y = 1;
  Count z = 1;

  constexpr Count operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr Count& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  friend constexpr bool operator==(const Dim3& a, const Dim3& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend constexpr bool operator!=(const Dim3& a, const Dim3& b) { return !(a == b); }
};

// Written "8.6".
struct ComputeCapability {
  int major = 0;
  int minor = 0;

  // The number in "sm_86".
  constexpr int sm() const { return major * 10 + minor; }
  friend constexpr bool operator==(ComputeCapability a, ComputeCapability b) {
    return a.major == b.major && a.minor == b.minor;
  }
  friend constexpr bool operator!=(ComputeCapability a, ComputeCapability b) { return !(a == b); }
};

// Where a chosen value came from.
enum class Basis { kModel, kPinned, kMeasured, kTransferred };
constexpr auto words_of(Basis) { return std::array{"model", "pinned", "measured", "transferred"}; }

// The word for an enum's value. Each enum has a words_of() that lists its words in order.
template <class Enum>
constexpr const char* name_of(Enum value) {
  return words_of(value)[static_cast<std::size_t>(value)];
}

}  // namespace gpuprobe
