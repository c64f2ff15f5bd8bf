#pragma once

#include <array>
#include <gpuprobe/result.hpp>
#include <string_view>

#include "io/json_library.hpp"

// The one JSON parser. It reports what it meets to a handler, and builds no tree.
namespace gpuprobe {

// Names the line and column of `offset`, and shows the text there.
Error json_syntax_error(std::string_view text, std::size_t offset, rapidjson::ParseErrorCode code);

// Adapts a handler to the method names that RapidJSON calls.
template <class Handler>
struct JsonEvents : rapidjson::BaseReaderHandler<> {
  using Size = rapidjson::SizeType;
  Handler& to;

  bool Null() { return to.null(); }
  bool Bool(bool value) { return to.boolean(value); }
  bool RawNumber(const char* text, Size size, bool) { return to.number({text, size}); }
  bool String(const char* text, Size size, bool) { return to.string({text, size}); }
  bool Key(const char* text, Size size, bool) { return to.key({text, size}); }
  bool StartObject() { return to.start_object(); }
  bool EndObject(Size) { return to.end_object(); }
  bool StartArray() { return to.start_array(); }
  bool EndArray(Size) { return to.end_array(); }
};

template <unsigned kFlags, class Stream, class Handler>
Result<bool> parse_json_stream(std::string_view text, Stream& in, Handler& handler) {
  using namespace rapidjson;
  JsonEvents<Handler> events{{}, handler};
  const ParseResult parsed =
      rapidjson::Reader().Parse<kFlags | kParseNumbersAsStringsFlag>(in, events);
  if (parsed.Code() == kParseErrorTermination) return false;
  if (!parsed) return json_syntax_error(text, parsed.Offset(), parsed.Code());
  // RapidJSON stops at a zero byte, so some text may be left.
  if (in.Tell() == text.size()) return true;
  return json_syntax_error(text, in.Tell(), kParseErrorDocumentRootNotSingular);
}

// Gives true once the whole text is read, and false if the handler stopped it by returning false.
// The parser recurses, so the handler must limit the nesting. Numbers are passed as text.
template <class Handler>
Result<bool> parse_json(std::string_view text, Handler& handler) {
  using namespace rapidjson;
  const bool is_ascii = !any_byte(text, [](signed char c) { return c < 0; });
  // Records and launches come by the million. In a copy that it may write to, RapidJSON reads them
  // without allocating.
  if (std::array<char, 4096> copy; is_ascii && text.size() < copy.size()) {
    copy[text.copy(copy.data(), text.size())] = '\0';
    InsituStringStream in(copy.data());
    return parse_json_stream<kParseInsituFlag>(text, in, handler);
  }
  if (!is_ascii && utf8_length(text) < text.size())
    return json_syntax_error(text, utf8_length(text), kParseErrorStringInvalidEncoding);
  MemoryStream bytes(text.data(), text.size());
  EncodedInputStream<UTF8<>, MemoryStream> in(bytes);
  return parse_json_stream<kParseNoFlags>(text, in, handler);
}

}  // namespace gpuprobe
