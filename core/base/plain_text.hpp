#pragma once

#include <span>
#include <string>
#include <string_view>

// Undoes what terminals, web pages and mail do to text on its way to a file.
namespace gpuprobe {

// The length of the terminal control sequence that `text` starts with, or 0 if there is none.
// "^[" counts as ESC, since pagers show it that way.
std::size_t escape_length(std::string_view text);

using Replacement = std::pair<std::string_view, std::string_view>;

// Removes control sequences and NULs. Replaces typographic characters, HTML's entities and JSON's
// escaped line breaks with plain ones, and makes the replacements in `more`.
std::string plain_text(std::string_view text, std::span<const Replacement> more = {});

// If a syntax error in `line` has a cause that is hard to see, gives "; " and that cause, to be
// added to the message. Otherwise it gives an empty text.
std::string_view hidden_cause(std::string_view line);

}  // namespace gpuprobe
