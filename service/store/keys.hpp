#pragma once

#include "io/record_body.hpp"

// What a record is filed under. Each takes a record with one body.
namespace gpuprobe {

// Two records with one key are the same thing, and the later replaces the earlier.
std::string key_of(const Record& record);

// For a kernel that was described, and so has no code to hash.
std::string id_of_described(const Kernel& kernel);

// What it is about: a device's UUID, a kernel's or spec's name, a run's program, or a choice's
// kernel id or spec.
std::string subject_of(const Record& record);

// The names that a search looks in, in lower case.
std::string title_of(const Record& record);

// Empty unless the GPU was probed. Titles are far quicker to read than a fleet's profiles.
std::string_view probed_driver_in(std::string_view device_title);

// One word of a search. A record matches if its title has every word.
struct SearchWord {
  // In lower case.
  std::string text;
  // It starts like a mangled name or a UUID, so it may be in the subject instead.
  bool may_be_subject = false;
};
std::vector<SearchWord> words_of_search(std::string_view search);

}  // namespace gpuprobe
