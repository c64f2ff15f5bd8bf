#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

// The steps of read_listing. Each reader returns only what its format says.
namespace gpuprobe::listing {

using Lines = std::span<const std::string_view>;

// listing_fields.cpp
// "label: value" lines, from deviceQuery, nvidia-smi -q and -L, and the like.
std::vector<Profile> read_fields(Lines lines);
// Whether the name is a GPU's. Bug reports also name computers, packages and people.
bool is_gpu_name(std::string_view name);

// listing_tables.cpp
std::vector<Profile> read_smi_table(Lines lines);
std::vector<Profile> read_smi_csv(Lines lines);

// listing_values.cpp
// Lower-case words without punctuation or bracketed asides: "memory.total [MiB]" gives
// "memory total".
std::string label_key(std::string_view label);
// Stores the value if the label names a fact that the device still lacks.
void read_fact(std::string_view label, std::string_view value, Profile& device);
bool names_device(std::string_view key);
bool contains(std::string_view text, std::string_view part);
bool is_digit(char c);

// listing_gaps.cpp
// Sets aside what cannot be true, and fills in the rest.
void complete(Profile& device);

constexpr const char* kMigNote =
    "MIG is on, so a program's memory and multiprocessors are unknown; ask for deviceQuery's "
    "output";

}  // namespace gpuprobe::listing
