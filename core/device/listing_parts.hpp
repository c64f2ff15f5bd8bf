#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

// The steps of read_listing. Each reader returns only what its format says.
namespace gpuprobe::listing {

using Lines = std::span<const std::string_view>;

// What one part of a report says about one card.
struct Listed {
  Profile gpu;
  // A program printed it. A person may have typed anything else.
  bool from_tool = false;
  // What a person typed about the same card, beside the tool's output.
  std::optional<Profile> typed;
  bool in_mig_mode = false;
  // An instance's name is its profile, such as "1g.5gb", or empty.
  std::vector<Profile> mig_instances;
};

struct Driver {
  std::optional<std::string> version;
  std::optional<Count> cuda_version;
};

// listing_lines.cpp
// Without Markdown, HTML and control characters, and with wrapped rows of a table joined.
std::string without_markup(std::string_view text);
// The lines that are not blank, without quoting, bullets, timestamps and a log's margin.
std::vector<std::string_view> lines_of(std::string_view text, bool keep_numbers);

// listing_fields.cpp
// "label: value" lines, from deviceQuery, nvidia-smi -q and -L, and the like.
std::vector<Listed> read_fields(Lines lines);
// Whether the name is a GPU's. Bug reports also name computers, packages and people.
bool is_gpu_name(std::string_view name);

// listing_tables.cpp
std::vector<Listed> read_smi_table(Lines lines);
std::vector<Listed> read_smi_csv(Lines lines);

// listing_driver.cpp
// The driver that the report names anywhere. nvidia-smi's banner beats a typed line.
Driver read_driver(Lines lines);
// The versions in the first row of nvidia-smi's table.
Driver read_banner(std::string_view line);
// "550.78" from "open kernel modules v550.78".
std::optional<std::string> driver_version_in(std::string_view value);
// 12040 from "12.4 / 12.1".
std::optional<Count> cuda_version_in(std::string_view value);

// listing_values.cpp
// Lower-case words without punctuation or bracketed asides: "memory.total [MiB]" gives
// "memory total".
std::string label_key(std::string_view label);
// Stores the value if the label names a fact that the device still lacks.
void read_fact(std::string_view label, std::string_view value, Profile& device);
// Stores nvidia-smi's total, which includes memory that the driver keeps from every program.
void read_board_memory(std::string_view value, Profile& device);
std::vector<Count> integers_in(std::string_view text);
bool names_device(std::string_view key);
bool contains(std::string_view text, std::string_view part);
bool is_digit(char c);

// listing_gaps.cpp
// Sets aside what cannot be true, and fills in the rest. A card in MIG mode gives its instances.
std::vector<Profile> complete(Listed card, const Driver& driver);

}  // namespace gpuprobe::listing
