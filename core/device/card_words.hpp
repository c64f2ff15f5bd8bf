#pragma once

#include <string>
#include <string_view>
#include <vector>

// A card's name as a list of words, so that every way of typing it compares equal.
namespace gpuprobe::card_words {

using Words = std::vector<std::string>;

// "NVIDIA RTX3060Ti 8 GB" gives rtx, 3060, ti and 8gb.
Words words_in(std::string_view name);

bool has(const Words& words, std::string_view word);
bool has_digit(std::string_view word);
// "3060".
bool is_number(std::string_view word);
// "12gb".
bool is_size(std::string_view word);
// "1g.5gb".
bool is_mig_profile(std::string_view word);
// The "24q" of a virtual GPU such as "A10-24Q".
bool is_virtual_size(std::string_view word);
// "rtx", "tesla": people often leave these out or get them wrong.
bool is_series(std::string_view word);
// "ampere", "ada".
bool is_family(std::string_view word);
// "ti", "laptop": these make another model of the same number.
bool is_qualifier(std::string_view word);

// The first word with a digit that is neither a size nor a MIG profile; empty if there is none.
std::string_view model_number(const Words& words);

}  // namespace gpuprobe::card_words
