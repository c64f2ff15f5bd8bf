#include "proto/wire.hpp"

#include <algorithm>
#include <gpuprobe/types/choice.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/base/try.hpp"
#include "io/json_library.hpp"
#include "proto/field_numbers.hpp"

namespace gpuprobe {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// Protobuf refuses a string that is not UTF-8, and names in binaries can hold any bytes.
void write_text(pbf_writer& out, std::uint32_t number, const std::string& text) {
  const auto beyond_ascii = [](signed char c) { return c < 0; };
  if (!any_byte(text, beyond_ascii) || utf8_length(text) == text.size())
    return out.add_string(number, text);
  std::string ascii = text;
  std::ranges::replace_if(ascii, beyond_ascii, '?');
  out.add_string(number, ascii);
}

struct Encoder {
  std::string bytes;

  // A plain field's zero is left out, unless `always`.
  void write(pbf_writer& out, std::uint32_t number, const Shape& shape, const void* value,
             bool always) {
    switch (shape.kind) {
      case Shape::kBool:
        if (const bool flag = *static_cast<const bool*>(value); flag || always)
          out.add_bool(number, flag);
        return;
      case Shape::kInteger:
        if (const auto n = *static_cast<const std::int64_t*>(value); n != 0 || always)
          out.add_int64(number, n);
        return;
      case Shape::kReal:
        return out.add_double(number, *static_cast<const double*>(value));
      case Shape::kText:
        if (const auto& text = *static_cast<const std::string*>(value); !text.empty() || always) {
          write_text(out, number, text);
        }
        return;
      case Shape::kWord:
        return out.add_string(number, shape.print(value));
      case Shape::kDim3: {
        const auto& d = *static_cast<const Dim3*>(value);
        const std::array axes{d.x, d.y, d.z};
        return out.add_packed_int64(number, axes.begin(), axes.end());
      }
      case Shape::kOptional:
      case Shape::kList:
        // These are only ever fields, which write_fields opens.
        return;
      case Shape::kMap:
        return shape.for_each(value, [&](std::string_view key, const void* item) {
          pbf_writer entry(out, number);
          write_text(entry, 1, std::string(key));
          write(entry, 2, *shape.element, item, true);
        });
      case Shape::kStruct: {
        const std::size_t before = bytes.size();
        {
          pbf_writer nested(out, number);
          write_fields(nested, shape, value);
        }
        // protozero drops a message that stays empty.
        if (bytes.size() == before) out.add_message(number, std::string());
      }
    }
  }

  void write_fields(pbf_writer& out, const Shape& shape, const void* value) {
    const std::uint32_t* numbers = field_numbers(shape).data();
    for (const Field& field : shape.fields) {
      const std::uint32_t number = *numbers++;
      if (field.shape->kind == Shape::kOptional || field.shape->kind == Shape::kList) {
        field.shape->for_each(field.in(value), [&](auto, const void* item) {
          write(out, number, *field.shape->element, item, true);
        });
      } else {
        write(out, number, *field.shape, field.in(value), false);
      }
    }
  }
};

struct Malformed {
  std::string message;
  ErrorKind kind = ErrorKind::kInvalid;
};

// Where the field with this number is in its struct, or numbers.size() if it has none.
std::size_t place_of(std::uint32_t number, std::span<const std::uint32_t> numbers) {
  // Most structs list their fields in the order of their numbers.
  if (number <= numbers.size() && numbers[number - 1] == number) return number - 1;
  return std::ranges::find(numbers, number) - numbers.begin();
}

class Decoder {
 public:
  Decoder(Bytes limit, UnknownWords unknown_words) : limit_(limit), unknown_words_(unknown_words) {}

  // A batch that grew as it was read would spend a third of its time being moved.
  void reserve_lists(pbf_reader in, const Shape& shape, void* value) {
    const std::span<const std::uint32_t> numbers = field_numbers(shape);
    std::vector<Count> lengths(numbers.size() + 1);
    for (; in.next(); in.skip()) ++lengths[place_of(in.tag(), numbers)];
    Bytes reserved = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const Field& field = shape.fields[i];
      if (field.shape->kind != Shape::kList) continue;
      field_ = field.name;
      if ((reserved += lengths[i] * field.shape->element->size) > limit_) fail_full();
      field.shape->reserve(field.locate(value), lengths[i]);
    }
  }

  void read_fields(pbf_reader in, const Shape& shape, void* value) {
    // How many axes each Dim3 has been given, since they may come one at a time.
    std::array<std::uint8_t, 64> axes{};
    const std::span<const std::uint32_t> numbers = field_numbers(shape);
    while (in.next()) {
      const std::size_t place = place_of(in.tag(), numbers);
      if (place == numbers.size() || is_word_to_skip(in, *shape.fields[place].shape)) {
        in.skip();
        continue;
      }
      const Field& field = shape.fields[place];
      field_ = field.name;
      read(in, *field.shape, field.locate(value), axes.at(place));
    }
  }

 private:
  bool is_word_to_skip(pbf_reader in, const Shape& field) const {
    const Shape& shape = field.element != nullptr ? *field.element : field;
    // A choice of a new kind would be read as a pin, and a pin decides launches.
    if (shape.words.empty() || unknown_words_ == UnknownWords::kRefuse ||
        &shape == &kShape<ChoiceKind>)
      return false;
    if (field.kind == Shape::kMap && !(in = message(in)).next(2)) return false;
    return std::ranges::find(shape.words, bytes(in)) == shape.words.end();
  }

  void read(pbf_reader& in, const Shape& shape, void* value, std::uint8_t& axes) {
    switch (shape.kind) {
      case Shape::kBool:
        *static_cast<bool*>(value) = as(in, pbf_wire_type::varint).get_int64() != 0;
        return;
      case Shape::kInteger:
        *static_cast<std::int64_t*>(value) = as(in, pbf_wire_type::varint).get_int64();
        return;
      case Shape::kReal:
        *static_cast<double*>(value) = as(in, pbf_wire_type::fixed64).get_double();
        return;
      case Shape::kText:
        *static_cast<std::string*>(value) = bytes(in);
        return;
      case Shape::kWord:
        if (const auto word = bytes(in); !shape.parse(word, value))
          fail(cat("cannot be ", quoted(word)));
        return;
      case Shape::kDim3:
        return read_integers(in, [&](Count length) {
          if (axes == 3) fail("has more than three dimensions");
          (*static_cast<Dim3*>(value))[axes++] = length;
        });
      case Shape::kList:
        if (shape.element->kind == Shape::kInteger) {
          return read_integers(in, [&](Count n) { *static_cast<Count*>(add(shape, value)) = n; });
        }
        [[fallthrough]];
      case Shape::kOptional:
        return read(in, *shape.element, add(shape, value), axes);
      case Shape::kMap:
        return read_entry(message(in), shape, value);
      case Shape::kStruct:
        return read_fields(message(in), shape, value);
    }
  }

  void read_entry(const pbf_reader& entry, const Shape& shape, void* map) {
    std::string_view key;
    for (pbf_reader in = entry; in.next(1);) key = bytes(in);
    void* item = add(shape, map, key);
    std::uint8_t axes = 0;
    for (pbf_reader in = entry; in.next(2);) read(in, *shape.element, item, axes);
  }

  template <class Use>
  void read_integers(pbf_reader& in, Use use) {
    if (in.wire_type() == pbf_wire_type::varint) return use(in.get_int64());
    for (const Count n : as(in, pbf_wire_type::length_delimited).get_packed_int64()) use(n);
  }

  void* add(const Shape& shape, void* container, std::string_view key = {}) {
    if (shape.kind != Shape::kOptional && (allocated_ += shape.element->size) > limit_) fail_full();
    return shape.add(container, key);
  }

  std::string_view bytes(pbf_reader& in) const {
    const protozero::data_view view = as(in, pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  pbf_reader message(pbf_reader& in) const {
    return as(in, pbf_wire_type::length_delimited).get_message();
  }
  pbf_reader& as(pbf_reader& in, pbf_wire_type type) const {
    if (in.wire_type() != type) fail("has the wrong type");
    return in;
  }
  [[noreturn]] void fail(std::string_view problem) const {
    throw Malformed{cat(field_, ' ', problem)};
  }

  [[noreturn]] void fail_full() const {
    throw Malformed{cat(field_, ' ', over_decoding_limit(limit_)), ErrorKind::kTooLarge};
  }

  Bytes limit_;
  UnknownWords unknown_words_;
  std::string_view field_;
  Bytes allocated_ = 0;
};

}  // namespace

std::string encode_proto(const Shape& shape, const void* value) {
  Encoder encoder;
  pbf_writer out(encoder.bytes);
  encoder.write_fields(out, shape, value);
  return std::move(encoder.bytes);
}

Result<> decode_proto(std::string_view bytes, const Shape& shape, void* value,
                      UnknownWords unknown_words) {
  try {
    const pbf_reader message(bytes.data(), bytes.size());
    Decoder decoder(decoding_limit(bytes.size()), unknown_words);
    decoder.reserve_lists(message, shape, value);
    decoder.read_fields(message, shape, value);
    return {};
  } catch (const Malformed& error) {
    return Error{error.kind, cat(shape.name, ": ", error.message)};
  } catch (const protozero::exception& error) {
    return invalid(shape.name, " is not valid Protobuf: ", error.what());
  }
}

}  // namespace gpuprobe
