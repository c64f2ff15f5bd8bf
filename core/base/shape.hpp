#pragma once

#include <boost/describe/members.hpp>
#include <gpuprobe/detail/fingerprint.hpp>
#include <span>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"

namespace gpuprobe {

struct Shape;

struct Field {
  std::string_view name;
  const Shape* shape;
  void* (*locate)(void* owner);

  const void* in(const void* owner) const { return locate(const_cast<void*>(owner)); }
};

// Describes a type at run time. JSON and Protobuf each read and write any value by walking its
// shape, so their code is compiled once and not for every struct.
struct Shape {
  enum Kind { kBool, kInteger, kReal, kText, kWord, kDim3, kOptional, kList, kMap, kStruct };
  using Visitor = void (*)(void* context, std::string_view key, const void* element);

  Kind kind;

  // kStruct
  std::string_view name;
  std::span<const Field> fields;
  Bytes size = sizeof(std::string);
  detail::Fingerprint fingerprint = 0;

  // kWord: an enum or compute capability, which travels as text
  std::span<const char* const> words;
  std::string (*print)(const void* value) = nullptr;
  bool (*parse)(std::string_view text, void* value) = nullptr;

  // kOptional, kList and kMap; only a map has keys
  const Shape* element = nullptr;
  void* (*add)(void* container, std::string_view key) = nullptr;
  void (*visit)(const void* container, void* context, Visitor visitor) = nullptr;
  // kList
  void (*reserve)(void* container, std::size_t size) = nullptr;

  template <class Function>
  void for_each(const void* container, Function function) const {
    visit(container, &function, [](void* context, std::string_view key, const void* value) {
      (*static_cast<Function*>(context))(key, value);
    });
  }
};

// Two bytes of input can ask for a struct of kilobytes, so decoders count what they allocate.
// The largest limit is enough for a Put of 300,000 records. A short message gets a lower one.
constexpr Bytes kLargestDecoded = kGiB;
constexpr Bytes decoding_limit(std::size_t input, Bytes most = kLargestDecoded) {
  const Bytes by_size = 16 * kMiB + 128 * static_cast<Bytes>(input);
  return by_size < most ? by_size : most;
}
inline std::string over_decoding_limit(Bytes limit) {
  return cat("is past the limit of ", size_text(limit),
             " on the memory that the message decodes to");
}

template <class T>
struct ShapeOf;

template <class T>
inline constexpr const Shape& kShape = ShapeOf<T>::kValue;

template <Shape::Kind kKind>
struct PlainShape {
  static constexpr Shape kValue{.kind = kKind};
};
template <>
struct ShapeOf<bool> : PlainShape<Shape::kBool> {};
template <>
struct ShapeOf<std::int64_t> : PlainShape<Shape::kInteger> {};
template <>
struct ShapeOf<double> : PlainShape<Shape::kReal> {};
template <>
struct ShapeOf<std::string> : PlainShape<Shape::kText> {};
template <>
struct ShapeOf<Dim3> : PlainShape<Shape::kDim3> {};

template <>
struct ShapeOf<ComputeCapability> {
  static std::string print(const void* value) {
    return to_text(*static_cast<const ComputeCapability*>(value));
  }
  static bool parse(std::string_view text, void* value) {
    const auto parsed = parse_compute_capability(text);
    if (parsed) *static_cast<ComputeCapability*>(value) = *parsed;
    return parsed.has_value();
  }
  static constexpr Shape kValue{.kind = Shape::kWord, .print = print, .parse = parse};
};

template <class Enum>
requires std::is_enum_v<Enum>
struct ShapeOf<Enum> {
  static constexpr auto kWords = words_of(Enum{});
  static std::string print(const void* value) { return name_of(*static_cast<const Enum*>(value)); }
  static bool parse(std::string_view text, void* value) {
    for (std::size_t i = 0; i < kWords.size(); ++i) {
      if (text != kWords[i]) continue;
      *static_cast<Enum*>(value) = static_cast<Enum>(i);
      return true;
    }
    return false;
  }
  static constexpr Shape kValue{
      .kind = Shape::kWord, .words = kWords, .print = print, .parse = parse};
};

template <class T>
struct ShapeOf<std::optional<T>> {
  static void* add(void* container, std::string_view) {
    auto& optional = *static_cast<std::optional<T>*>(container);
    return optional ? &*optional : &optional.emplace();
  }
  static void visit(const void* container, void* context, Shape::Visitor visitor) {
    const auto& optional = *static_cast<const std::optional<T>*>(container);
    if (optional) visitor(context, {}, &*optional);
  }
  static constexpr Shape kValue{
      .kind = Shape::kOptional, .element = &kShape<T>, .add = add, .visit = visit};
};

template <class T>
struct ShapeOf<std::vector<T>> {
  static void* add(void* container, std::string_view) {
    return &static_cast<std::vector<T>*>(container)->emplace_back();
  }
  static void visit(const void* container, void* context, Shape::Visitor visitor) {
    for (const T& item : *static_cast<const std::vector<T>*>(container))
      visitor(context, {}, &item);
  }
  static void reserve(void* container, std::size_t size) {
    static_cast<std::vector<T>*>(container)->reserve(size);
  }
  static constexpr Shape kValue{
      .kind = Shape::kList, .element = &kShape<T>, .add = add, .visit = visit, .reserve = reserve};
};

template <class T>
struct ShapeOf<std::map<std::string, T>> {
  using Map = std::map<std::string, T>;
  static void* add(void* container, std::string_view key) {
    return &(*static_cast<Map*>(container))[std::string(key)];
  }
  static void visit(const void* container, void* context, Shape::Visitor visitor) {
    for (const auto& [key, item] : *static_cast<const Map*>(container))
      visitor(context, key, &item);
  }
  static constexpr Shape kValue{
      .kind = Shape::kMap, .element = &kShape<T>, .add = add, .visit = visit};
};

template <class T>
requires boost::describe::has_describe_members<T>::value struct ShapeOf<T> {
  template <auto kMember>
  static void* locate(void* owner) {
    return &(static_cast<T*>(owner)->*kMember);
  }
  template <template <class...> class List, class... Members>
  static constexpr std::array<Field, sizeof...(Members)> fields(List<Members...>) {
    return {Field{Members::name,
                  &kShape<std::remove_reference_t<decltype(std::declval<T&>().*Members::pointer)>>,
                  locate<Members::pointer>}...};
  }
  static constexpr auto kFields =
      fields(boost::describe::describe_members<T, boost::describe::mod_public>{});
  static constexpr Shape kValue{.kind = Shape::kStruct,
                                .name = type_name(static_cast<const T*>(nullptr)),
                                .fields = kFields,
                                .size = sizeof(T),
                                .fingerprint = detail::fingerprint<T>()};
};

}  // namespace gpuprobe
