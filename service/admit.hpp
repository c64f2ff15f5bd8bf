#pragma once

#include <map>
#include <unordered_map>

#include "core/spec/compiled.hpp"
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

// Judges the pins of one Put, and looks up each GPU and spec only once for them.
class PinJudge {
 public:
  PinJudge(const Call& call, const Batch& batch) : call_(call), batch_(batch) {}

  Result<> admit_for_kernel(const Choice& choice);
  // admit_spec.cpp
  Result<> admit_for_spec(const Choice& pin);

 private:
  Result<Gpu> gpu_for(const Choice& pin);
  Result<> count(Bytes judged);
  Result<bool> fits_namesake(const CompiledSpec& spec, const Choice& pin);

  const Call& call_;
  const Batch& batch_;
  std::map<std::string, Gpu> gpus_;
  std::map<std::string, CompiledSpec> specs_;
  // Every known GPU, by its model's key.
  std::multimap<std::string, Profile> namesakes_;
  Bytes judged_ = 0;
};

}  // namespace gpuprobe
