#include <cstdlib>

#include "core/device/catalog.hpp"
#include "core/spec/emit.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/trial.hpp"
#include "io/toml.hpp"
#include "tune/argument_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const Result<toml::table> table = parse_toml({data, size});
  // The fuzzer must not choose files to open.
  if (!table || (*table)["kernel"]["file"]) return 0;
  const Result<Spec> spec = spec_from_toml(*table, "");
  if (!spec) return 0;
  const CompiledSpec compiled = *CompiledSpec::of(*spec);
  if (const toml::array* arguments = (*table)["tune"]["arguments"].as_array()) {
    TuneJob job;
    if (!read_arguments(*arguments, compiled.names(), job)) return 0;
    for (const KernelArgument& argument : job.arguments) {
      if (argument.offset >= job.parameters.at(argument.parameter).size) std::abort();
    }
  }
  if (compiled.combinations() > 5000) return 0;
  const std::array gpus{catalog().front(), catalog().back()};
  const Result<FitResponse> response = fit(*spec, gpus);
  if (!response) return 0;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (response->results[i].verdict != Verdict::kOk) continue;
    Trial trial(compiled, gpus[i]);
    const Result<CheckResult> check = check_values(compiled, response->results[i].values, trial);
    if (!check || check->verdict != Verdict::kOk) std::abort();
  }
  if (!emit_header(*spec)) std::abort();
  return 0;
}
