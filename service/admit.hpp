#pragma once

#include <unordered_map>

#include "service/call.hpp"

namespace gpuprobe {

// The records of one Put by key, for those that refer to another of them.
using Batch = std::unordered_map<std::string_view, const Record*>;

// Gives each record its key, and refuses what must not be stored, such as a pin that breaks a rule.
Result<> admit(const Call& call, std::span<Record> records);

// For records from another store, which keep their keys. Pins are not judged again, since a refusal
// would hold up the queue behind it, and the rules apply whenever one is served.
Result<> admit_merged(std::span<Record> records);

// The record with this key, from the batch or else from the store.
Result<std::optional<Record>> find_record(const Call& call, const Batch& batch,
                                          const std::string& key);

// admit_spec.cpp
Result<> admit_spec(const Spec& spec);
Result<> admit_spec_choice(const Call& call, const Batch& batch, const Choice& choice);

}  // namespace gpuprobe
