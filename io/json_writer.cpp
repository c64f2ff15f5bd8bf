#include <algorithm>
#include <cmath>
#include <utility>

#include "io/json.hpp"
#include "io/json_library.hpp"

namespace gpuprobe {
namespace {

// Whether it is ASCII that needs no escape.
bool is_plain(std::string_view text) {
  return !any_byte(text, [](signed char c) { return (c < ' ') | (c == '"') | (c == '\\'); });
}

// Names in binaries can hold any bytes, and JSON must be UTF-8.
std::string escaped(std::string_view text) {
  std::string valid;
  for (std::size_t length = 0; (length = utf8_length(text)) < text.size();
       text.remove_prefix(length + 1))
    valid.append(text.substr(0, length)).append("\uFFFD");
  valid += text;
  rapidjson::StringBuffer out;
  rapidjson::Writer<rapidjson::StringBuffer>(out).String(valid.data(), valid.size());
  return {out.GetString(), out.GetSize()};
}

class Writer {
 public:
  Writer(JsonStyle style, std::string& out) : style_(style), out_(out) {}

  void write_whole(const Shape& shape, const void* value) {
    write(shape, value);
    flush();
  }

 private:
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

  static bool is_empty(const Shape& shape, const void* value) {
    bool empty = shape.visit != nullptr;
    if (empty) shape.for_each(value, [&](auto, auto) { empty = false; });
    return empty;
  }

  void write_container(const Shape& shape, const void* value) {
    const bool keyed = shape.kind != Shape::kList;
    bool any = false;
    const auto entry = [&](std::string_view key, const Shape& item_shape, const void* item) {
      if (std::exchange(any, true)) put(',');
      new_line();
      if (keyed) {
        shape.kind == Shape::kStruct ? put('"', key, '"') : put_string(key);
        style_ == JsonStyle::kIndented ? put(": ") : put(':');
      }
      write(item_shape, item);
    };
    put(keyed ? '{' : '[');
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
    put(keyed ? '}' : ']');
  }

  void new_line() {
    if (style_ != JsonStyle::kIndented) return;
    put('\n');
    for (std::size_t level = 0; level < depth_; ++level) put("  ");
  }

  template <class... Parts>
  void put(const Parts&... parts) {
    (append(Piece(parts).text()), ...);
  }

  [[gnu::always_inline]] void append(std::string_view text) {
    if (text.size() > buffer_.size() - used_) return flush(text);
    std::copy(text.begin(), text.end(), buffer_.data() + used_);
    used_ += text.size();
  }

  void flush(std::string_view more = {}) {
    out_.append(buffer_.data(), std::exchange(used_, 0)).append(more);
  }

  void put_string(std::string_view text) {
    is_plain(text) ? put('"', text, '"') : put(escaped(text));
  }

  JsonStyle style_;
  std::string& out_;
  std::size_t depth_ = 0;
  // Most pieces are a few bytes, and std::string::append is a call into the library.
  std::array<char, 2048> buffer_;
  std::size_t used_ = 0;
};

}  // namespace

void write_json(const Shape& shape, const void* value, JsonStyle style, std::string& out) {
  Writer(style, out).write_whole(shape, value);
}

}  // namespace gpuprobe
