#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>
#include <span>

// Turns the name of a card into its facts. Options, listings, logs and searches all come here.
namespace gpuprobe {

// Every known card and MIG instance.
std::span<const Profile> catalog();

// About a dozen widely owned cards, from Turing on, that include each architecture's small ones.
std::span<const Profile> common_cards();

// The variants of the one model that a person means by `typed`, such as "3060" or "1080 ti". A name
// that fits different models is kInvalid, with the candidates. One that fits none is kNotFound.
Result<std::vector<Profile>> find_variants(std::string_view typed);

// The same as one profile, in which the facts that differ between the variants are ranges.
Result<Profile> find_model(std::string_view typed);

// As find_model, among other GPUs than the catalog's.
Result<Profile> find_model(std::string_view typed, std::span<const Profile> gpus);

// Whether any card has all of these words in its name.
bool could_name_a_card(std::string_view typed);

// The variants of the first card that `text` names among other words, as in "2x RTX 3090 (used)".
std::vector<Profile> variants_named_in(std::string_view text);

// The cards that a driver gives exactly this name. One that ends in "..." was cut there.
std::vector<Profile> cards_reported_as(std::string_view name);

// The cards whose names have all of these words, nearest first. The last word may be unfinished.
std::vector<Profile> search_catalog(std::string_view typed);

}  // namespace gpuprobe
