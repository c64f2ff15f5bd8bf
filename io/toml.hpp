#pragma once

// Declarations only: toml_library.cpp compiles toml++ once.
#define TOML_HEADER_ONLY 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>

namespace gpuprobe {

// Errors here begin with "line N: ".
Result<toml::table> parse_toml(std::string_view text);

// As parse_spec, for a caller that reads more from the same table.
Result<Spec> spec_from_toml(const toml::table& root, const std::string& folder);

// "line 7: " and the message.
Error mistake_at(const toml::node& node, std::string_view message);

// Refuses other keys, since ignoring a misspelled one could pass a launch that would fail.
Result<> only_keys(const toml::table& table, std::initializer_list<std::string_view> known);

// An integer, or a text such as "48K" or "2**29".
Result<std::int64_t> integer_of(const toml::node& node);
// An integer or a text, as the text of an expression.
Result<std::string> expression_of(const toml::node& node);
// One expression, or an array of them.
Result<std::vector<std::string>> expressions_of(const toml::node& node);

}  // namespace gpuprobe
