#include "core/base/try.hpp"
#include "service/admit.hpp"

namespace gpuprobe {

Result<> admit_spec(const Spec& spec) {
  if (spec.name.empty()) return invalid("a spec needs a name");
  return {};
}

Result<> admit_spec_choice(const Call&, const Batch&, const Choice& choice) {
  if (choice.values.empty()) return invalid("a choice needs values");
  return {};
}

}  // namespace gpuprobe
