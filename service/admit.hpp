#pragma once

#include "service/call.hpp"

// What must hold of a record before it is stored.
namespace gpuprobe {

// Gives a record its key, and checks what needs no other record. A spec is left to admit_specs.
Result<> admit_alone(Record& record);

// Looks for a mistake at every point of each spec. Refuses at once if that is too much work.
Result<> admit_specs(std::span<const Record> records);

// For a Put: both of those, and a pin must not break its spec or a rule. It also gives each choice
// its kernel's name or its spec's code.
Result<> admit(const Call& call, std::span<Record> records);

// For records from another store, which keep their keys. Pins are not judged again, since a refusal
// would hold up the queue behind it, and the rules apply whenever one is served.
Result<> admit_merged(std::span<Record> records);

// Refuses a block that the rules refuse.
Result<> admit_kernel_pin(const Profile& gpu, const Kernel& kernel, const Values& values);

}  // namespace gpuprobe
