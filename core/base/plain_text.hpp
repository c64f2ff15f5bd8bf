#pragma once

#include <span>
#include <string>
#include <string_view>

// What terminals, web pages and mail do to text on its way to a file.
namespace gpuprobe {

// Of the terminal's control sequence that `text` starts with, or 0. Pagers show ESC as "^[".
std::size_t escape_length(std::string_view text);

using Replacement = std::pair<std::string_view, std::string_view>;

// Without control sequences and NULs, and with plain characters for typographic ones, for
// HTML's entities and for the line breaks of JSON. `more` is replaced too.
std::string plain_text(std::string_view text, std::span<const Replacement> more = {});

// For a syntax error in `line`: "; " and its likely cause, if that is hard to see. Else nothing.
std::string_view hidden_cause(std::string_view line);

}  // namespace gpuprobe
