#pragma once

#include <gpuprobe/types/database.hpp>

#include "service/call.hpp"

// Finds the stored specs and choices. In each list, the caller's own come after published ones.
namespace gpuprobe {

// The error offers the nearest names.
Result<Spec> stored_spec(const Call& call, const std::string& name);

// What can be served for a spec, or for a kernel with this id and name. Choices that were written
// for other code have `earlier_build` set. `fastest` is as in Query.
Result<std::vector<Choice>> choices_for_spec(const Call& call, const Spec& spec,
                                             std::optional<Count> fastest);
Result<std::vector<Choice>> choices_for_kernel(const Call& call, const std::string& id,
                                               std::string_view name);

// Sets `earlier_build` on the choices that are not for `code`, which is a kernel's id or a spec's
// code. Returns those to serve: times of different builds cannot be compared, so for each GPU and
// size only the latest earlier build is among them. `written_at` has one time for each choice.
std::vector<bool> mark_earlier_builds(std::span<Choice> choices, std::span<const Count> written_at,
                                      const std::optional<std::string>& code);

struct StoredParameters {
  std::vector<Record> specs;
  // Without their states.
  std::vector<StoredValue> values;
};

// Those of the spec or kernel with this name, or with this kernel id or key. All for no name.
Result<StoredParameters> find_parameters(const Call& call, const std::optional<std::string>& name);
// The same, where finding nothing is an error that offers the nearest names.
Result<StoredParameters> require_parameters(const Call& call, const std::string& name);

}  // namespace gpuprobe
