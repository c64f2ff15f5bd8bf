#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>

// Reads a spec from TOML. `kernel.source` is only hashed, and io/toml.hpp reaches `[tune]`.
namespace gpuprobe {

constexpr Bytes kLargestSpec = Bytes{256} << 10;

// Errors begin with "line N: ". `kernel.file` is looked for from `folder`, which is empty or ends
// in a slash. The result has passed CompiledSpec::of.
Result<Spec> parse_spec(std::string_view text, const std::string& folder = "");

// Sets the spec's `source` if it names a file, so that a later rebuild or edit can be noticed.
void keep_source(Spec& spec, std::string_view text, const std::string& folder);

// As parse_spec; errors begin with the path.
Result<Spec> read_spec(const std::string& path);

}  // namespace gpuprobe
