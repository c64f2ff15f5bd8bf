#pragma once

#include "io/record_body.hpp"

// What a record is filed under. Each takes a record with one body.
namespace gpuprobe {

// Two records with one key are the same thing, and the later replaces the earlier.
std::string key_of(const Record& record);

// For a kernel that was described, and so has no code to hash.
std::string id_of_described(const Kernel& kernel);

// What it is about: a device's UUID, a kernel's or spec's name, or a choice's kernel id or spec.
std::string subject_of(const Record& record);

// The names that a search looks in, in lower case.
std::string title_of(const Record& record);

}  // namespace gpuprobe
