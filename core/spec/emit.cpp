#include "core/spec/emit.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/rules/rules.hpp"
#include "core/spec/emit_template.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/ranking.hpp"
#include "core/spec/trial.hpp"

namespace gpuprobe {
namespace {

using Op = Expression::Op;
using Holes = std::map<std::string_view, std::string>;

std::string literal(std::int64_t value) {
  return value == INT64_MIN ? "(-9223372036854775807LL - 1)" : cat(value, "LL");
}

// In the order of Op. $l and $r are the operands, and $v is a condition.
constexpr std::string_view kForms[] = {"",
                                       "",
                                       "($l + $r)",
                                       "($l - $r)",
                                       "($l * $r)",
                                       "quot($l, $r)",
                                       "rem($l, $r)",
                                       "power($l, $r)",
                                       "left($l, $r)",
                                       "right($l, $r)",
                                       "($l & $r)",
                                       "($l | $r)",
                                       "($l ^ $r)",
                                       "Integer($l < $r)",
                                       "Integer($l <= $r)",
                                       "Integer($l == $r)",
                                       "least($l, $r)",
                                       "most($l, $r)",
                                       "($l != 0 ? $r : 0LL)",
                                       "either($l, [&] { return $r; })",
                                       "($v != 0 ? $l : $r)"};

std::string code_of(const Expression& expression, const Expression::Node& node) {
  if (node.op == Op::kNumber) return literal(node.value);
  if (node.op == Op::kName) return cat('p', node.value);
  const std::vector<std::string_view> parts = split(kForms[static_cast<int>(node.op)], '$');
  std::string code(parts[0]);
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::size_t operand = part[0] == 'l'   ? node.left
                                : part[0] == 'r' ? node.right
                                                 : node.value;
    code += cat(code_of(expression, expression.node(operand)), part.substr(1));
  }
  return code;
}
std::string code_of(const Formula& formula) {
  return code_of(formula.expression, formula.expression.root());
}

std::string field_name(const std::string& parameter) {
  constexpr std::string_view kTaken =
      " auto bool break case char class const default delete do double enum float for inline int"
      " long new operator private public register return short signed sizeof static struct switch"
      " template this union unsigned using virtual void volatile while Integer Values ";
  return kTaken.find(cat(' ', parameter, ' ')) == kTaken.npos ? parameter : parameter + '_';
}

std::string namespace_for(const std::string& spec_name) {
  std::string name = spec_name;
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_identifier(cat('_', c)); }, '_');
  return cat(is_identifier(name) ? "" : "spec", name, "_fit");
}

std::string loop_of(const Ranking::Wheel& wheel, const Domain& domain) {
  const std::string i = cat('i', wheel.parameter);
  const std::string index = wheel.falling ? cat('(', domain.size() - 1, " - ", i, ')') : i;
  const std::string value =
      domain.listed().empty() ? cat(literal(domain[0]), " + ", index, " * ", literal(domain.step()))
                              : cat("list", wheel.parameter, '[', index, ']');
  return cat("  for (Integer ", i, " = 0, p", wheel.parameter, " = 0; ", i, " < ", domain.size(),
             " && (p", wheel.parameter, " = ", value, ", true); ++", i, ")\n");
}

void fill_search(const CompiledSpec& spec, const Ranking& ranking, Holes& holes) {
  constexpr std::string_view kSlots[] = {
      "k.registers",     "k.static_shared", "k.stack",      "k.launch_bounds", "l.dynamic_shared",
      "l.global_memory", "l.grid[0]",       "l.grid[1]",    "l.grid[2]",       "l.block[0]",
      "l.block[1]",      "l.block[2]",      "l.cluster[0]", "l.cluster[1]",    "l.cluster[2]"};
  for (std::size_t i = 0; i < spec.names().size(); ++i) {
    holes["FIELDS"] += cat("  Integer ", field_name(spec.names()[i]), ";\n");
    holes["POINT"] += cat(i > 0 ? ", p" : "p", i);
    std::vector<std::string> values;
    for (const std::int64_t value : spec.domains()[i].listed()) values.push_back(literal(value));
    if (values.empty()) continue;
    holes["LOOPS"] += cat("  static const Integer list", i, "[] = {", join(values, ", "), "};\n");
  }
  for (const Formula& constraint : spec.constraints()) {
    holes["COSTS"] += cat("    if (", code_of(constraint), " == 0) continue;\n");
  }
  for (const Formula& cost : spec.costs()) {
    holes["COSTS"] += cat("    ", kSlots[cost.slot], " = ", code_of(cost), ";\n");
  }
  if (ranking.sorted()) {
    std::vector<std::string> keys;
    for (const Formula& objective : spec.objectives()) keys.push_back(code_of(objective));
    holes["LOOPS"] +=
        cat("  const int goals = ", keys.size(), ";\n  Integer record[goals] = {};\n");
    holes["COMPARE"] =
        cat("    const Integer score[] = {", join(keys, ", "), "};\n",
            "    int goal = 0;\n"
            "    while (goal + 1 < goals && score[goal] == record[goal]) ++goal;\n"
            "    if (best.found && score[goal] <= record[goal]) continue;\n"
            "    for (goal = 0; goal < goals; ++goal) record[goal] = score[goal];\n");
  } else {
    holes["FINISH"] = "    return best;\n";
  }
  for (const Ranking::Wheel& wheel : ranking.wheels()) {
    holes["LOOPS"] += loop_of(wheel, spec.domains()[wheel.parameter]);
  }
}

// For each multiprocessor, by what the header does not count itself.
Count most_cooperative_blocks(const Architecture& architecture, const Kernel& kernel) {
  const Count pool = architecture.barriers_per_sm;
  if (kernel.device_runtime) return 0;
  return std::min(pool > 0 ? pool / std::max<Count>(1, barriers_at_worst(kernel)) : 1024,
                  kernel.max_blocks_per_sm.value_or(1024));
}

// A case for each architecture on which an image is sure to load.
Result<std::string> kernel_cases(const CompiledSpec& spec) {
  if (spec.spec().kernel.images.empty()) {
    return std::string("    default: *kernel = Kernel{-1, 0, 0, -1, 1024, 0}; return true;\n");
  }
  std::string cases;
  for (const Architecture& architecture : architectures()) {
    const Profile gpu = profile_of(architecture);
    const Trial trial(spec, gpu);
    const Kernel& k = trial.kernel();
    if (k.required_block || k.cluster || k.explicit_cluster || k.max_cluster_size) {
      return invalid("a header cannot hold a kernel's own block or cluster size; replace `file` ",
                     "with registers, static_shared and stack, and give that size under [launch]");
    }
    if (trial.hopeless() || !trial.surely_loads() || k.launches_graphs) continue;
    cases += cat("    case ", architecture.capability.sm(), ": *kernel = Kernel{",
                 k.registers.value_or(-1), ", ", k.static_shared.value_or(-1), ", ",
                 k.stack.value_or(-1), ", ", k.launch_bounds.value_or(-1), ", ",
                 most_cooperative_blocks(architecture, k), ", ", k.arch.ends_with('a') ? 1 : 0,
                 "}; return true;\n");
  }
  return cases + "    default: return false;\n";
}

}  // namespace

Result<std::string> emit_header(const Spec& spec) {
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  const Ranking ranking = GPUPROBE_TRY(Ranking::of(compiled));
  GPUPROBE_TRY(find_mistakes(ranking));
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  const SpecLaunch& launch = spec.launch;
  Holes holes{{"NAMESPACE", namespace_for(spec.name)},
              {"HAS_GRID", flag(!launch.grid.empty())},
              {"HAS_BLOCK", flag(!launch.block.empty())},
              {"HAS_CLUSTER", flag(!launch.cluster.empty())},
              {"COOPERATIVE", flag(launch.cooperative)},
              {"NON_PORTABLE", flag(launch.non_portable_cluster)},
              {"HEADROOM", cat(kAllocationHeadroom)}};
  holes["KERNELS"] = GPUPROBE_TRY(kernel_cases(compiled));
  if (launch.non_portable_cluster) {
    holes["ALLOW_CLUSTER"] =
        "  if (error != cudaSuccess) return error;\n"
        "  error = cudaFuncSetAttribute((const void*)kernel,\n"
        "                               cudaFuncAttributeNonPortableClusterSizeAllowed, 1);\n";
  }
  fill_search(compiled, ranking, holes);
  std::string header;
  bool hole = false;
  for (const std::string_view part : split(kHeaderTemplate, '@')) {
    header += hole ? std::string_view(holes[part]) : part;
    hole = !hole;
  }
  return header;
}

}  // namespace gpuprobe
