#pragma once

// Without NDEBUG, RapidJSON turns inlining off and its assertions on, and reads at half the speed.
#define RAPIDJSON_FORCEINLINE __attribute__((always_inline))
#define RAPIDJSON_ASSERT(condition) static_cast<void>(sizeof(condition))

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <string_view>

namespace gpuprobe {

// Whether `test` holds for any byte. Blocks of a fixed length let the compiler vectorise it.
template <class Test>
bool any_byte(std::string_view text, Test test) {
  constexpr std::size_t kStep = 16;
  unsigned char found = 0;
  for (; text.size() >= kStep; text.remove_prefix(kStep)) {
    for (std::size_t i = 0; i < kStep; ++i) found |= test(static_cast<signed char>(text[i]));
  }
  for (const char c : text) found |= test(static_cast<signed char>(c));
  return found != 0;
}

// How many bytes at the start of `text` are valid UTF-8.
inline std::size_t utf8_length(std::string_view text) {
  rapidjson::MemoryStream in(text.data(), text.size());
  std::size_t length = 0;
  unsigned point = 0;
  while (length < text.size() && rapidjson::UTF8<>::Decode(in, &point)) length = in.Tell();
  return length;
}

}  // namespace gpuprobe
