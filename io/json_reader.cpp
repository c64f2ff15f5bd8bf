#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "io/json_events.hpp"

namespace gpuprobe {
namespace {

// Fills a value from the parser's events, with no document tree in between.
class Reader {
 public:
  Reader(const Shape& shape, void* value, Bytes limit) : next_{&shape, value}, limit_(limit) {
    open_.reserve(4);
  }

  const Error& problem() const { return problem_; }
  bool is_full() const { return allocated_ > limit_; }

  bool null() {
    const bool in_struct = !open_.empty() && open_.back().shape->kind == Shape::kStruct;
    return in_struct || mismatch(*take().shape, "null");
  }
  bool boolean(bool value) { return store(take(), Shape::kBool, value, "true or false"); }
  bool number(std::string_view text) {
    const char* end = text.data() + text.size();
    std::int64_t whole = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, whole);
    if (stop == end && error == std::errc{}) return integer(whole);
    constexpr double kLargestExact = 0x1p53;
    double real = 0;
    if (std::from_chars(text.data(), end, real).ec != std::errc{})
      return fail(cat(quoted(text), " does not fit in 64 bits"));
    if (real == std::floor(real) && std::abs(real) <= kLargestExact)
      return integer(static_cast<std::int64_t>(real));
    return store(take(), Shape::kReal, real, text.substr(0, 40));
  }
  bool string(std::string_view text) {
    const Slot slot = take();
    switch (slot.shape->kind) {
      case Shape::kWord:
        if (is_full()) return fail_full();
        return slot.shape->parse(text, slot.value) || mismatch(*slot.shape, quoted(text));
      case Shape::kInteger:
        return store_parsed(slot, parse_size(text));
      case Shape::kDim3:
        return store_parsed(slot, parse_dim3(text));
      default:
        return store(slot, Shape::kText, std::string(text), "text");
    }
  }
  bool start_object() { return open(Shape::kStruct, Shape::kMap, "an object"); }
  bool start_array() { return open(Shape::kList, Shape::kDim3, "a list"); }
  bool key(std::string_view name) {
    Open& parent = open_.back();
    parent.field = {};
    if (parent.shape->kind == Shape::kMap) {
      next_ = {parent.shape->element, parent.shape->add(parent.value, name)};
      allocated_ += next_.shape->size;
      return !is_full() || fail_full();
    }
    const auto fields = parent.shape->fields;
    // Fields mostly come in order, so the search starts after the last one given.
    auto field = std::ranges::find(fields.begin() + std::bit_width(parent.seen), fields.end(), name,
                                   &Field::name);
    if (field == fields.end()) field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) return unknown_field(name, fields);
    const std::uint64_t bit = std::uint64_t{1} << (field - fields.begin());
    parent.field = field->name;
    if ((std::exchange(parent.seen, parent.seen | bit) & bit) != 0) return fail("is given twice");
    next_ = {field->shape, field->locate(parent.value)};
    return true;
  }
  bool end_object() {
    open_.pop_back();
    return true;
  }
  bool end_array() {
    const Open& list = open_.back();
    if (list.shape->kind == Shape::kDim3 && (list.seen < 1 || list.seen > 3)) {
      return mismatch(*list.shape, cat(list.seen));
    }
    return end_object();
  }

 private:
  struct Slot {
    const Shape* shape;
    void* value;
  };
  struct Open : Slot {
    // A struct's fields as bits, or the length of a list.
    std::uint64_t seen = 0;
    std::string_view field;
  };

  bool integer(std::int64_t value) {
    const Slot slot = take();
    if (slot.shape->kind == Shape::kReal) return store(slot, Shape::kReal, double(value), "");
    if (slot.shape->kind == Shape::kDim3) return store(slot, Shape::kDim3, Dim3{value}, "");
    return store(slot, Shape::kInteger, value, "a number");
  }

  // Where the next value goes.
  Slot take() {
    Slot slot = next_;
    if (!open_.empty()) {
      Open& parent = open_.back();
      if (parent.shape->kind == Shape::kDim3) {
        const int axis = static_cast<int>(std::min<std::uint64_t>(parent.seen++, 2));
        return {&kShape<Count>, &(*static_cast<Dim3*>(parent.value))[axis]};
      }
      if (parent.shape->kind == Shape::kList) {
        ++parent.seen;
        slot = {parent.shape->element, parent.shape->add(parent.value, {})};
        allocated_ += slot.shape->size;
      }
    }
    if (slot.shape->kind != Shape::kOptional) return slot;
    return {slot.shape->element, slot.shape->add(slot.value, {})};
  }

  bool open(Shape::Kind kind, Shape::Kind other_kind, std::string_view found) {
    const Slot slot = take();
    if (slot.shape->kind != kind && slot.shape->kind != other_kind) {
      return mismatch(*slot.shape, found);
    }
    if (is_full()) return fail_full();
    open_.push_back({slot});
    return true;
  }

  template <class T>
  bool store(Slot slot, Shape::Kind kind, T value, std::string_view found) {
    if (slot.shape->kind != kind) return mismatch(*slot.shape, found);
    *static_cast<T*>(slot.value) = std::move(value);
    return !is_full() || fail_full();
  }

  template <class T>
  bool store_parsed(Slot slot, const Result<T>& parsed) {
    return parsed ? store(slot, slot.shape->kind, *parsed, "") : fail(parsed.error().message);
  }

  bool unknown_field(std::string_view name, std::span<const Field> fields) {
    std::vector<std::string_view> names;
    for (const Field& field : fields) names.push_back(field.name);
    return fail(cat("unknown field ", quoted(name), did_you_mean(name, names)));
  }

  bool mismatch(const Shape& shape, std::string_view found) {
    constexpr std::array kExpected{"true or false",
                                   "a whole number of at most 64 bits",
                                   "a number",
                                   "text",
                                   "a compute capability such as \"8.6\"",
                                   "one to three whole numbers",
                                   "a value",
                                   "a list",
                                   "an object",
                                   "an object"};
    const std::vector<std::string> words(shape.words.begin(), shape.words.end());
    const std::string expected = words.empty() ? kExpected[shape.kind] : join(words, " or ");
    return fail(cat("expected ", expected, ", found ", found));
  }

  [[gnu::cold]] bool fail_full() { return fail(over_decoding_limit(limit_)); }

  bool fail(std::string_view message) {
    std::string path;
    std::size_t field_begin = 0;
    std::size_t field_end = 0;
    for (const Open& parent : open_) {
      if (parent.shape->kind == Shape::kList) path += cat('[', parent.seen - 1, ']');
      if (parent.field.empty()) continue;
      path += cat(path.empty() ? "" : ".", parent.field);
      field_end = path.size();
      field_begin = field_end - parent.field.size();
    }
    problem_ = {is_full() ? ErrorKind::kTooLarge : ErrorKind::kInvalid,
                cat(path, path.empty() ? "" : ": ", message), static_cast<unsigned>(field_begin),
                static_cast<unsigned>(field_end)};
    return false;
  }

  Slot next_;
  Bytes limit_;
  Bytes allocated_ = 0;
  std::vector<Open> open_;
  Error problem_;
};

}  // namespace

Result<> read_json(std::string_view text, const Shape& shape, void* value, Bytes most_memory) {
  Reader reader(shape, value, decoding_limit(text.size(), most_memory));
  if (GPUPROBE_TRY(parse_json(text, reader))) return {};
  return reader.problem();
}

}  // namespace gpuprobe
