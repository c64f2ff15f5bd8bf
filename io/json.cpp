#include "io/json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

class Writer {
 public:
  Writer(JsonStyle style, std::string& out) : style_(style), out_(out) {}

  void write(const Shape& shape, const void* value) {
    switch (shape.kind) {
      case Shape::kBool:
        return put(*static_cast<const bool*>(value) ? "true" : "false");
      case Shape::kInteger:
        return put(*static_cast<const std::int64_t*>(value));
      case Shape::kReal: {
        const double real = *static_cast<const double*>(value);
        return std::isfinite(real) ? put(real) : put("null");
      }
      case Shape::kText:
        return put_string(*static_cast<const std::string*>(value));
      case Shape::kWord:
        return put_string(shape.print(value));
      case Shape::kDim3: {
        const auto& d = *static_cast<const Dim3*>(value);
        const char* comma = style_ == JsonStyle::kIndented ? ", " : ",";
        return put('[', d.x, comma, d.y, comma, d.z, ']');
      }
      case Shape::kOptional:
        if (is_empty(shape, value)) return put("null");
        return shape.for_each(value, [&](auto, const void* item) { write(*shape.element, item); });
      case Shape::kList:
      case Shape::kMap:
      case Shape::kStruct:
        return write_container(shape, value);
    }
  }

 private:
  static bool is_empty(const Shape& shape, const void* value) {
    bool empty = shape.visit != nullptr;
    if (empty) shape.for_each(value, [&](auto, auto) { empty = false; });
    return empty;
  }

  void write_container(const Shape& shape, const void* value) {
    const bool keyed = shape.kind != Shape::kList;
    bool any = false;
    const auto entry = [&](std::string_view key, const Shape& item_shape, const void* item) {
      if (std::exchange(any, true)) out_ += ',';
      new_line();
      if (keyed) {
        put_string(key);
        put(style_ == JsonStyle::kIndented ? ": " : ":");
      }
      write(item_shape, item);
    };
    out_ += keyed ? '{' : '[';
    ++depth_;
    for (const Field& field : shape.fields) {
      if (style_ == JsonStyle::kBrief && is_empty(*field.shape, field.in(value))) continue;
      entry(field.name, *field.shape, field.in(value));
    }
    if (shape.kind != Shape::kStruct) {
      shape.for_each(value, [&](auto key, const void* item) { entry(key, *shape.element, item); });
    }
    --depth_;
    if (any) new_line();
    out_ += keyed ? '}' : ']';
  }

  void new_line() {
    if (style_ == JsonStyle::kIndented) out_.append(1, '\n').append(2 * depth_, ' ');
  }

  template <class... Parts>
  void put(const Parts&... parts) {
    (out_.append(Piece(parts).text()), ...);
  }

  void put_string(std::string_view text) {
    unsigned char special = 0;
    for (const unsigned char c : text) special |= (c < ' ') | (c > '~') | (c == '"') | (c == '\\');
    if (special == 0) return put('"', text, '"');
    out_ += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  JsonStyle style_;
  std::string& out_;
  std::size_t depth_ = 0;
};

// Fills a value from the parser's events, with no document tree in between.
class Reader {
 public:
  Reader(const Shape& shape, void* value) : next_{&shape, value} { open_.reserve(8); }

  const std::string& problem() const { return problem_; }

  bool null() {
    const bool in_struct = !open_.empty() && open_.back().shape->kind == Shape::kStruct;
    return in_struct || mismatch(*take().shape, "null");
  }
  bool boolean(bool value) { return store(take(), Shape::kBool, value, "true or false"); }
  bool number_integer(std::int64_t value) {
    const Slot slot = take();
    if (slot.shape->kind == Shape::kReal) return store(slot, Shape::kReal, double(value), "");
    if (slot.shape->kind == Shape::kDim3) return store(slot, Shape::kDim3, Dim3{value}, "");
    return store(slot, Shape::kInteger, value, "a number");
  }
  bool number_unsigned(std::uint64_t value) {
    if (value > kUnbounded) return fail(cat(std::to_string(value), " does not fit in 64 bits"));
    return number_integer(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& text) {
    constexpr double kLargestExact = 0x1p53;
    if (value == std::floor(value) && std::abs(value) <= kLargestExact) {
      return number_integer(static_cast<std::int64_t>(value));
    }
    return store(take(), Shape::kReal, value, text);
  }
  bool string(std::string& text) {
    const Slot slot = take();
    switch (slot.shape->kind) {
      case Shape::kWord:
        return slot.shape->parse(text, slot.value) || mismatch(*slot.shape, gpuprobe::quoted(text));
      case Shape::kInteger:
        return store_parsed(slot, parse_size(text));
      case Shape::kDim3:
        return store_parsed(slot, parse_dim3(text));
      default:
        return store(slot, Shape::kText, std::move(text), "text");
    }
  }
  bool start_object(std::size_t) { return open(Shape::kStruct, Shape::kMap, "an object"); }
  bool start_array(std::size_t) { return open(Shape::kList, Shape::kDim3, "a list"); }
  bool key(std::string& name) {
    Open& parent = open_.back();
    parent.field = {};
    if (parent.shape->kind == Shape::kMap) {
      next_ = {parent.shape->element, parent.shape->add(parent.value, name)};
      return true;
    }
    const auto fields = parent.shape->fields;
    const auto field = std::ranges::find(fields, name, &Field::name);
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
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool parse_error(std::size_t, const std::string&, const std::exception& error) {
    const std::string_view what = error.what();
    constexpr std::size_t kLongest = 200;
    problem_ = cat("not valid JSON: ", what.substr(what.find("] ") + 2, kLongest));
    return false;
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
    if ((allocated_ += slot.shape->size) > kLargestDecoded) return fail("holds too many objects");
    open_.push_back({slot});
    return true;
  }

  template <class T>
  bool store(Slot slot, Shape::Kind kind, T value, std::string_view found) {
    if (slot.shape->kind != kind) return mismatch(*slot.shape, found);
    *static_cast<T*>(slot.value) = std::move(value);
    return true;
  }

  template <class T>
  bool store_parsed(Slot slot, const Result<T>& parsed) {
    return parsed ? store(slot, slot.shape->kind, *parsed, "") : fail(parsed.error().message);
  }

  bool unknown_field(std::string_view name, std::span<const Field> fields) {
    std::vector<std::string_view> names;
    for (const Field& field : fields) names.push_back(field.name);
    return fail(cat("unknown field ", gpuprobe::quoted(name), did_you_mean(name, names)));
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

  bool fail(std::string_view message) {
    std::string path;
    for (const Open& parent : open_) {
      if (parent.shape->kind == Shape::kList) path += cat('[', parent.seen - 1, ']');
      if (!parent.field.empty()) path += cat(path.empty() ? "" : ".", parent.field);
    }
    problem_ = cat(path, path.empty() ? "" : ": ", message);
    return false;
  }

  Slot next_;
  Bytes allocated_ = 0;
  std::vector<Open> open_;
  std::string problem_;
};

}  // namespace

void write_json(const Shape& shape, const void* value, JsonStyle style, std::string& out) {
  Writer(style, out).write(shape, value);
}

Result<> read_json(std::string_view text, const Shape& shape, void* value) {
  Reader reader(shape, value);
  if (nlohmann::json::sax_parse(text.begin(), text.end(), &reader)) return {};
  return invalid(reader.problem());
}

}  // namespace gpuprobe
