#include "core/kernel/ptx.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/hash.hpp"
#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/call_graph.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/device_calls.hpp"
#include "core/kernel/identity.hpp"
#include "core/kernel/ptx_body.hpp"
#include "core/kernel/ptx_pointers.hpp"
#include "core/kernel/variables.hpp"

namespace gpuprobe {
namespace {

using ptx::Declaration;

// Local arrays larger than this go on the stack. Smaller ones may end up in registers.
constexpr Bytes kSurelyOnTheStack = 1024;
// CUDA allows 32,764 bytes of parameters, so no real kernel has more than this many.
constexpr std::size_t kMostParameters = 32'768;
// The name of a function with a null call is cut, since every kernel that reaches it keeps a copy.
constexpr std::size_t kLongestCallerShown = 1024;

Dim3 take_dimensions(std::string_view& text) {
  Dim3 dimensions;
  for (int axis = 0; axis < 3; ++axis) {
    dimensions[axis] = std::max<Count>(0, ptx::parse_integer(ptx::take_token(text)).value_or(0));
    std::string_view rest = text;
    if (ptx::take_token(rest) != ",") break;
    text = rest;
  }
  return dimensions;
}

void read_directives(std::string_view text, Kernel& kernel) {
  for (std::string_view token; !(token = ptx::take_token(text)).empty();) {
    if (token == ".maxntid") kernel.launch_bounds = volume(take_dimensions(text));
    if (token == ".reqntid") kernel.required_block = take_dimensions(text);
    if (token == ".reqnctapercluster") kernel.cluster = take_dimensions(text);
    if (token == ".explicitcluster") kernel.explicit_cluster = true;
    if (token == ".blocksareclusters") kernel.grid_counts_clusters = true;
    if (token == ".maxclusterrank") kernel.max_cluster_size = take_dimensions(text).x;
  }
}

Bytes laid_out(std::span<const Declaration> declarations) {
  Bytes end = 0;
  for (const Declaration& one : declarations) {
    end = saturating_add(round_up(end, one.alignment), one.size);
  }
  return end;
}

class PtxReader {
 public:
  PtxReader(const ptx::Module& module, const ReadOptions& options, Allowance& allowance)
      : module_(module),
        options_(options),
        allowance_(allowance),
        names_(module),
        graph_(module.functions.size(), allowance),
        bodies_(module.functions.size()) {
    for (const Declaration& variable : module.shared) {
      if (variable.size == 0)
        dynamic_alignment_ = std::max({dynamic_alignment_, variable.alignment, Bytes{16}});
    }
  }

  Result<std::vector<Kernel>> read() {
    std::vector<CallGraph::Function> entries;
    for (CallGraph::Function index = 0; index < module_.functions.size(); ++index) {
      const ptx::Function& function = module_.functions[index];
      if (function.entry && !options_.name.empty() && function.name != options_.name) continue;
      // Linked files may each have a copy of a template.
      if (names_.functions.at(function.name) != index) continue;
      if (function.entry) entries.push_back(index);
      bodies_[index] = ptx::read_body(function.body, names_);
      GPUPROBE_TRY(allowance_.describe(bodies_[index].own_shared.size() * sizeof(Declaration)));
      for (const auto callee : bodies_[index].callees) graph_.add_call(index, callee);
    }
    const Bytes globals = module_globals(module_);
    std::vector<Kernel> kernels;
    for (const auto entry : entries) {
      kernels.push_back(GPUPROBE_TRY(kernel_of(GPUPROBE_TRY(graph_.reach(entry)))));
      kernels.back().module_globals = globals;
      GPUPROBE_TRY(allowance_.describe(kernels.back()));
    }
    return kernels;
  }

 private:
  Result<Kernel> kernel_of(const CallGraph::Reach& reach) const {
    const ptx::Function& function = module_.functions[reach.functions.front()];
    const ptx::Body& body = bodies_[reach.functions.front()];
    Kernel kernel{.name = std::string(function.name),
                  .arch = to_text(module_.target),
                  .image = ImageKind::kPtx,
                  .ptx_version = module_.version,
                  .unbounded_stack = reach.recursive,
                  .dropped_code = !body.ends,
                  .empty = body.only_returns};
    if (options_.demangle) kernel.demangled = demangle(kernel.name);
    read_directives(function.directives, kernel);
    std::vector<Declaration> parameters;
    for (std::string_view rest = function.parameters; !trim(rest).empty();) {
      if (parameters.size() == kMostParameters) {
        return too_large(quoted(kernel.name), " has more than the limit of ", kMostParameters,
                         " parameters");
      }
      parameters.push_back(ptx::parse_declaration(ptx::take_operand(rest)));
    }
    kernel.parameter_bytes = laid_out(parameters);
    kernel.static_shared = GPUPROBE_TRY(static_shared(reach));
    if (body.local > kSurelyOnTheStack) kernel.stack = body.local;
    if (options_.pointers) kernel.pointers = ptx::pointer_needs(function.body, parameters);
    std::string hashes;
    for (const auto index : reach.functions) {
      hashes += bodies_[index].hash;
      for (const std::string_view callee : bodies_[index].called) note_device_call(callee, kernel);
      if (module_.target.suffix != 0 && module_.target.sm >= 100 &&
          module_.functions[index].body.find("tcgen05.alloc") != std::string_view::npos) {
        kernel.max_blocks_per_sm = 1;
      }
      if (!bodies_[index].calls_null || kernel.null_call) continue;
      const std::string caller = demangle(std::string(module_.functions[index].name));
      GPUPROBE_TRY(allowance_.describe(caller.size()));
      kernel.null_call = caller.substr(0, kLongestCallerShown);
    }
    kernel.id = identify(kernel, module_.target.sm, hashes);
    return kernel;
  }

  // Adds up the declared arrays. The compiler may drop an array that is never read, but adds none.
  Result<Bytes> static_shared(const CallGraph::Reach& reach) const {
    std::vector<std::uint32_t> used;
    for (const auto index : reach.functions) {
      const auto& variables = bodies_[index].module_shared;
      if (const Offset count = variables.size() + bodies_[index].own_shared.size(); count > 0) {
        GPUPROBE_TRY(allowance_.follow(count));
      }
      used.insert(used.end(), variables.begin(), variables.end());
    }
    std::sort(used.begin(), used.end());
    used.erase(std::unique(used.begin(), used.end()), used.end());
    std::vector<Declaration> declarations;
    for (const auto index : used) {
      if (module_.shared[index].size > 0) declarations.push_back(module_.shared[index]);
    }
    for (const auto index : reach.functions) {
      const auto& variables = bodies_[index].own_shared;
      declarations.insert(declarations.end(), variables.begin(), variables.end());
    }
    return round_up(laid_out(declarations), dynamic_alignment_);
  }

  const ptx::Module& module_;
  const ReadOptions& options_;
  Allowance& allowance_;
  ptx::Names names_;
  CallGraph graph_;
  std::vector<ptx::Body> bodies_;
  // Dynamic shared memory starts after the static, so a module that has any pads every kernel.
  Bytes dynamic_alignment_ = 1;
};

// Without an editor's byte-order mark, and without the NULs that end and pad it in a fatbin.
std::string_view without_padding(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text.substr(0, text.find('\0'));
}

int sm_of(const Kernel& kernel) { return parse_target(kernel.arch).value_or(Target{}).sm; }

}  // namespace

bool is_ptx(std::string_view start) {
  start = without_padding(start);
  return ptx::take_token(start) == ".version" && parse_compute_capability(ptx::take_token(start));
}

Result<std::vector<Kernel>> read_ptx(std::string_view text, const ReadOptions& options) {
  if (text.find_first_not_of('\0', text.find('\0')) != text.npos) {
    return invalid("damaged: the PTX has a NUL byte inside it");
  }
  const ptx::Module module = GPUPROBE_TRY(ptx::parse_module(without_padding(text)));
  if (options.sm && *options.sm != module.target.sm) return std::vector<Kernel>{};
  Allowance own(text.size());
  return PtxReader(module, options, options.allowance ? *options.allowance : own).read();
}

void add_ptx_facts(std::span<const Kernel> sources, std::span<Kernel> kernels) {
  // Wider loads came with 10.0, so code for an older GPU cannot need more than this.
  constexpr Bytes kWidestOldAccess = 16;
  // Of each name, the first source for each architecture.
  std::unordered_map<std::string_view, std::map<int, const Kernel*>> by_name;
  for (const Kernel& source : sources) by_name[source.name].emplace(sm_of(source), &source);
  for (Kernel& kernel : kernels) {
    const auto named = by_name.find(kernel.name);
    if (kernel.image != ImageKind::kCubin || named == by_name.end()) continue;
    const int sm = sm_of(kernel);
    // The newest that the cubin could be made from, or else the oldest.
    const auto newer = named->second.upper_bound(sm);
    const Kernel& source = *(newer == named->second.begin() ? newer : std::prev(newer))->second;
    if (source.null_call) kernel.null_call = source.null_call;
    kernel.dropped_code |= source.dropped_code;
    kernel.empty |= source.empty && sm_of(source) == sm;
    kernel.unbounded_stack |= source.unbounded_stack;
    kernel.pointers = source.pointers;
    for (PointerNeed& need : kernel.pointers) {
      if (sm < 100) need.alignment = std::min(need.alignment, kWidestOldAccess);
    }
  }
}

}  // namespace gpuprobe
