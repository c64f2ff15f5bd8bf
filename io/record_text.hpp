#pragma once

#include <gpuprobe/types/records.hpp>

// Records in words, for messages and the history.
namespace gpuprobe {

// The spec or kernel that a choice is for.
const std::string& name_in(const Choice& choice);

// "app@1a2b3c4d5e6f".
std::string build_name(const Binary& build);

// "the pin L=2048 for hvm.evaluator on Tesla T4". The record has one body.
std::string describe(const Record& record);
// The same with " (alice, 2027-01-02 13:50 UTC)", which tells two versions apart.
std::string describe_version(const Record& record);

// "8.7142 ms".
std::string measured_time_text(double milliseconds);

// "2027-01-02 13:50", in UTC, for milliseconds since 1970.
std::string time_of_day_text(Count time);

}  // namespace gpuprobe
