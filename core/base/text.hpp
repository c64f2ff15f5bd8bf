#pragma once

#include <gpuprobe/types/basic.hpp>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace gpuprobe {

// One argument of cat(): text or a number.
class Piece {
 public:
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(const char* text) : text_(text) {}
  Piece(char letter) : digits_{letter}, text_(digits_.data(), 1) {}
  template <class Integer>
  requires std::is_integral_v<Integer> Piece(Integer number)
      : text_(spell(static_cast<std::int64_t>(number))) {}
  Piece(double number);
  Piece(const Piece&) = delete;

  std::string_view text() const { return text_; }

 private:
  std::string_view spell(std::int64_t number);

  std::array<char, 32> digits_;
  std::string_view text_;
};

std::string concatenate(std::initializer_list<Piece> pieces);

template <class... Parts>
std::string cat(const Parts&... parts) {
  return concatenate({parts...});
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
// Appends the text unless the list has it already.
void add_once(std::vector<std::string>& texts, std::string text);
// Removes the first line from `text` and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);
// Replaces control characters, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);
// In quotes, cut to a readable length, and printable.
std::string in_quotes(std::string_view text);
// An object, so that a call with a std::string never finds std::quoted instead.
inline constexpr auto quoted = [](std::string_view text) { return in_quotes(text); };
// "1 finding", "2 findings".
std::string counted(Count count, std::string_view noun);

// "32 x 24 x 1".
std::string to_text(const Dim3& dimensions);
// "8.6".
std::string to_text(ComputeCapability capability);
// "48 KiB", "5.58 GiB".
std::string size_text(Bytes bytes);
// "12.4" for 12040.
std::string cuda_version_text(Count version);

// "; did you mean a or b?" for the names nearest to `typed`, or nothing if none is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> names);

}  // namespace gpuprobe
