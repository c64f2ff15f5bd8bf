#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/records.hpp>

// A record's body, as stores and exports hold it.
namespace gpuprobe {

Count count_bodies(const Record& record);

// These take a record with one body.
RecordKind kind_of(const Record& record);
// One line of JSON, with the fields that this gpuprobe does not know.
std::string body_json(const Record& record);

// Sets the record's body and its `unknown_fields`.
Result<> read_body(std::string_view json, RecordKind kind, Record& record);

// The kind that a key starts with. Absent for one that a newer gpuprobe added.
std::optional<RecordKind> kind_in_key(std::string_view key);

// Fills in `how` for a choice from a writer that does not set it, as version 0.1.0 did not.
void infer_how(Choice& choice);

}  // namespace gpuprobe
