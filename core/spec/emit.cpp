#include "core/spec/emit.hpp"

#include <algorithm>
#include <set>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/kernel/target.hpp"
#include "core/rules/rules.hpp"
#include "core/spec/emit_stored.hpp"
#include "core/spec/emit_template.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/ranking.hpp"
#include "core/spec/trial.hpp"

namespace gpuprobe {
namespace {

using Op = Expression::Op;
using Holes = std::map<std::string_view, std::string>;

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
  if (node.op == Op::kName) return cat("p[", node.value, ']');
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

std::string loop_of(const Ranking::Loop& loop, const Domain& domain) {
  const std::string i = cat('i', loop.parameter);
  const std::string index = loop.descending ? cat('(', domain.size() - 1, " - ", i, ')') : i;
  const std::string value =
      domain.listed().empty() ? cat(literal(domain[0]), " + ", index, " * ", literal(domain.step()))
                              : cat("list", loop.parameter, '[', index, ']');
  return cat("  for (Integer ", i, " = 0; ", i, " < ", domain.size(), " && (p[", loop.parameter,
             "] = ", value, ", true); ++", i, ")\n");
}

void fill_costs(const CompiledSpec& spec, Holes& holes) {
  // In the order of Demand's slots. The kernel's come before kDynamicShared.
  constexpr std::string_view kSlots[] = {
      "registers",     "static_shared", "stack",      "launch_bounds", "dynamic_shared",
      "global_memory", "grid[0]",       "grid[1]",    "grid[2]",       "block[0]",
      "block[1]",      "block[2]",      "cluster[0]", "cluster[1]",    "cluster[2]"};
  for (const Formula& constraint : spec.constraints()) {
    holes["COSTS"] += cat("    if (", code_of(constraint), " == 0) return false;\n");
  }
  for (const Formula& cost : spec.costs()) {
    holes["COSTS"] += cat("    ", cost.slot < Demand::kDynamicShared ? "k[" : "l[", cost.kernel,
                          "].", kSlots[cost.slot], " = ", code_of(cost), ";\n");
  }
  const auto flag = [](bool value) { return value ? "true, " : "false, "; };
  for (std::size_t index = 0; index < spec.kernel_count(); ++index) {
    const SpecLaunch& launch = spec.launch(index);
    holes["LAUNCHES"] +=
        cat("        {", flag(!launch.grid.empty()), flag(!launch.block.empty()),
            flag(!launch.cluster.empty()), flag(launch.cooperative),
            flag(launch.non_portable_cluster), "0, 0, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}},\n");
    holes["NON_PORTABLE"] += flag(launch.non_portable_cluster);
    holes["KERNEL_NAMES"] +=
        cat(text_literal(index == 0 ? "" : spec.spec().other_kernels[index - 1].name), ", ");
  }
}

void fill_search(const CompiledSpec& spec, const Ranking& ranking, Holes& holes) {
  for (std::size_t i = 0; i < spec.names().size(); ++i) {
    holes["FIELDS"] += cat("  Integer ", field_name(spec.names()[i]), ";\n");
    holes["POINT"] += cat(i > 0 ? ", p[" : "p[", i, ']');
    std::vector<std::string> values;
    for (const std::int64_t value : spec.domains()[i].listed()) values.push_back(literal(value));
    if (values.empty()) continue;
    holes["LOOPS"] += cat("  static const Integer list", i, "[] = {", join(values, ", "), "};\n");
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
  for (const Ranking::Loop& loop : ranking.loops()) {
    holes["LOOPS"] += loop_of(loop, spec.domains()[loop.parameter]);
  }
}

// The limits on a multiprocessor's resident blocks that the header does not work out itself.
Count most_cooperative_blocks(const Architecture& architecture, const Kernel& kernel) {
  const Count pool = architecture.barriers_per_sm;
  if (kernel.device_runtime) return 0;
  return std::min(pool > 0 ? pool / std::max<Count>(1, barriers_at_worst(kernel)) : 1024,
                  kernel.max_blocks_per_sm.value_or(1024));
}

// The header's Memory. It adds the stack's reserve and the unusable pages itself.
std::string memory_literal(ProgramMemory memory) {
  // Far more than any GPU has, and small enough that the header's sums cannot overflow.
  constexpr Bytes kTooLarge = Bytes{1} << 60;
  const Bytes stack = std::clamp(memory.stack.value_or(0), kDefaultStack, kRefusedStack);
  memory.stack.reset();
  // The header scales `library` up for a GPU with more threads than an H100.
  const GpuMemory any({.multiprocessors = 1, .max_threads_per_multiprocessor = 1});
  const Bytes library = any.device_library(memory);
  const Bytes fixed =
      std::clamp<Bytes>(any.needed(memory).high - library - kUnusableMemory, 0, kTooLarge);
  return cat('{', literal(fixed), ", ", library, ", ", stack, '}');
}

// A statement that gives the program as such a GPU loads it, or refuses the GPU. The GPU is of
// `architecture`, or newer.
Result<std::string> program_on(const CompiledSpec& spec, const Architecture& architecture,
                               ComputeCapability capability) {
  Profile gpu = profile_of(architecture);
  gpu.compute_capability = capability;
  const Trial trial(spec, gpu);
  bool loads = !trial.always_fails() && trial.surely_loads();
  std::string kernels;
  for (std::size_t index = 0; index < spec.kernel_count(); ++index) {
    const Kernel& k = trial.kernel(index);
    if (k.required_block || k.cluster || k.explicit_cluster || k.max_cluster_size) {
      return invalid("a header cannot hold a kernel's own block or cluster size; replace `file` ",
                     "with registers, static_shared and stack, and give that size under [launch]");
    }
    loads &= !k.launches_graphs;
    const bool described = spec.kernel(index).images.empty();
    kernels +=
        cat(index > 0 ? ", {" : "{", k.registers.value_or(-1), ", ", k.static_shared.value_or(-1),
            ", ", k.stack.value_or(-1), ", ", k.launch_bounds.value_or(-1), ", ",
            described ? 1024 : most_cooperative_blocks(architecture, k), ", ",
            k.arch.ends_with('a') ? 1 : 0, '}');
  }
  if (!loads) return std::string("return false;\n");
  return cat("return *program = Program{{", kernels, "}, ", memory_literal(trial.fixed_memory()),
             "}, true;\n");
}

template <class Visitor>
void for_each_list_of_images(Spec& spec, Visitor visit) {
  visit(spec.kernel.images);
  for (OtherKernel& other : spec.other_kernels) visit(other.kernel.images);
  visit(spec.file_kernels);
}

// The number of the architecture from which on this image runs on every GPU, if it is such PTX.
std::optional<int> portable_from(const Kernel& image) {
  const std::optional<Target> target = parse_target(image.arch);
  if (image.image != ImageKind::kPtx || !target || target->suffix != 0) return std::nullopt;
  return target->sm;
}

// An architecture that this gpuprobe does not know runs the newest PTX that is not newer than
// itself. Its registers are unknown, so the values also hold if the driver takes a cubin.
Result<std::string> programs_on_unknown_architectures(Spec spec) {
  std::set<int, std::greater<>> targets;
  for_each_list_of_images(spec, [&](const std::vector<Kernel>& images) {
    for (const Kernel& image : images) targets.insert(portable_from(image).value_or(0));
  });
  targets.insert(0);
  const Architecture& newest = *std::ranges::max_element(
      architectures(), {}, [](const Architecture& one) { return one.capability.sm(); });
  std::string code;
  for (const int sm : targets) {
    bool lost_a_kernel = false;
    for_each_list_of_images(spec, [&](std::vector<Kernel>& images) {
      const auto cannot_run = [&](const Kernel& image) {
        return image.image != ImageKind::kDescribed && portable_from(image).value_or(sm + 1) > sm;
      };
      const bool erased = std::erase_if(images, cannot_run) > 0;
      lost_a_kernel |= erased && images.empty() && &images != &spec.file_kernels;
    });
    if (lost_a_kernel) return code + "  return false;\n";
    const int judged = std::max(sm, newest.capability.sm());
    code += cat(sm > 0 ? cat("  if (sm >= ", sm, ") ") : "  ",
                GPUPROBE_TRY(program_on(GPUPROBE_TRY(CompiledSpec::of(spec)), newest,
                                        {judged / 10, judged % 10})));
  }
  return code;
}

Result<> fill_programs(const CompiledSpec& spec, Holes& holes) {
  const std::string other = GPUPROBE_TRY(programs_on_unknown_architectures(spec.spec()));
  holes["OTHER_ARCHITECTURES"] = other;
  for (const Architecture& architecture : architectures()) {
    const std::string own = GPUPROBE_TRY(program_on(spec, architecture, architecture.capability));
    if (cat("  ", own) == other) continue;
    holes["KNOWN_ARCHITECTURES"] += cat("    case ", architecture.capability.sm(), ": ", own);
  }
  return {};
}

}  // namespace

Result<std::string> emit_header(const Spec& spec, std::span<const Choice> choices) {
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  const Ranking ranking = GPUPROBE_TRY(Ranking::of(compiled));
  GPUPROBE_TRY(find_mistakes(ranking));
  StoredTables stored = stored_tables(compiled, choices);
  Holes holes{{"NAMESPACE", namespace_for(spec.name)},
              {"KERNEL_COUNT", cat(compiled.kernel_count())},
              {"PARAMETER_COUNT", cat(compiled.names().size())},
              {"STORED", std::move(stored.gpus)},
              {"STORED_ROWS", std::move(stored.rows)},
              {"HEADROOM", cat(kAllocationHeadroom)},
              {"PAGE", cat(kMemoryPage)},
              {"UNUSABLE", cat(kUnusableMemory)},
              {"DEFAULT_STACK", cat(kDefaultStack)},
              {"LARGEST_STACK", cat(kLargestStack)},
              {"STACK_ALIGNMENT", cat(kStackAlignment)},
              {"STACK_PADDING", cat(kStackPadding)},
              {"H100_THREADS", cat(kH100Threads)}};
  if (stored.names_models) {
    holes["READ_NAME"] =
        "  int ordinal = 0;\n"
        "  cudaDeviceProp properties;\n"
        "  if (cudaGetDevice(&ordinal) != cudaSuccess) return Fit();\n"
        "  if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess) return Fit();\n"
        "  name = properties.name;\n";
  }
  GPUPROBE_TRY(fill_programs(compiled, holes));
  fill_costs(compiled, holes);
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
