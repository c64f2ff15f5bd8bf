// A program and the library pass structs to each other, so they must agree on every field. Each
// side works out a fingerprint from the headers that it was compiled with, and the two are
// compared.
#pragma once

#include <gpuprobe/types/units.hpp>
#include <type_traits>

namespace gpuprobe::detail {

using Fingerprint = std::uint64_t;

constexpr Fingerprint mix(Fingerprint hash, std::uint64_t value) {
  const Fingerprint product = (hash + value + 1) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}
constexpr Fingerprint mix(Fingerprint hash, const char* text) {
  while (*text != '\0') hash = mix(hash, static_cast<std::uint64_t>(*text++));
  return hash;
}
template <class Item, std::size_t kSize>
constexpr Fingerprint mix(Fingerprint hash, const std::array<Item, kSize>& items) {
  for (const Item& item : items) hash = mix(hash, item);
  return mix(hash, kSize);
}

// What a type holds. The specialisations below cover containers, enums and structs.
template <class T, class = void>
struct Contents {
  static constexpr Fingerprint kHash = std::is_floating_point_v<T>;
};

// Covers the size of each type, the names and types of its fields, the words of an enum, and the
// same of everything inside them.
template <class... Types>
constexpr Fingerprint fingerprint() {
  Fingerprint hash = 0;
  ((hash = mix(mix(hash, sizeof(Types)), Contents<Types>::kHash)), ...);
  return hash;
}

template <class... Types>
struct TypeList {};

// What GPUPROBE_MEMBERS calls.
struct MemberHash {
  template <class... Types>
  static TypeList<Types...> types_of(const Types&...);
  template <class... Types>
  static constexpr Fingerprint of(const char* names, TypeList<Types...>) {
    return mix(fingerprint<Types...>(), names);
  }
};

template <class T>
struct Contents<std::optional<T>> {
  static constexpr Fingerprint kHash = mix(fingerprint<T>(), "optional");
};
template <class T>
struct Contents<std::vector<T>> {
  static constexpr Fingerprint kHash = mix(fingerprint<T>(), "vector");
};
template <class Map>
struct Contents<Map, std::void_t<typename Map::mapped_type>> {
  static constexpr Fingerprint kHash =
      fingerprint<typename Map::key_type, typename Map::mapped_type>();
};
template <class T>
struct Contents<T, decltype(void(words_of(std::declval<T>())))> {
  static constexpr Fingerprint kHash = mix(0, words_of(T{}));
};
template <class T>
struct Contents<T, decltype(void(hash_members(std::declval<T*>(), MemberHash{})))> {
  static constexpr Fingerprint kHash = hash_members(static_cast<T*>(nullptr), MemberHash{});
};

}  // namespace gpuprobe::detail
