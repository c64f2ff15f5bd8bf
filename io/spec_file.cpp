#include "io/spec_file.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/plain_text.hpp"
#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/memory_account.hpp"
#include "core/spec/compiled.hpp"
#include "core/spec/file_kernels.hpp"
#include "core/suggest/choice_index.hpp"
#include "io/file.hpp"
#include "io/scan.hpp"
#include "io/source_hash.hpp"
#include "io/toml.hpp"

namespace gpuprobe {
namespace {

// toml++ recurses once for each part of a dotted key, without a limit.
constexpr std::ptrdiff_t kMostDotsInALine = 200;

Result<bool> flag_in(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return false;
  if (!node->is_boolean()) return mistake_at(*node, cat(key, " must be true or false"));
  return node->as_boolean()->get();
}

Result<std::string> text_in(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return std::string();
  if (!node->is_string()) return mistake_at(*node, cat(key, " must be a text in quotes"));
  return node->as_string()->get();
}

Result<std::optional<Bytes>> size_in(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return std::optional<Bytes>();
  const Bytes size = GPUPROBE_TRY(integer_of(*node));
  if (node->is_boolean() || size < 0)
    return mistake_at(*node, cat(key, " must be a size in bytes"));
  return std::optional(size);
}

// `names` is one name or pattern, or a list of them.
Result<std::vector<const KernelIndex::Group*>> kernels_named(const toml::node& names,
                                                             const KernelIndex& index) {
  std::vector<const toml::node*> items{&names};
  if (const toml::array* list = names.as_array()) {
    items.clear();
    for (const toml::node& item : *list) items.push_back(&item);
  }
  std::vector<const KernelIndex::Group*> kernels;
  for (const toml::node* item : items) {
    if (!item->is_string()) return mistake_at(*item, "expected a kernel's name in quotes");
    const auto found = index.select(item->as_string()->get());
    if (!found) return mistake_at(*item, found.error().message);
    kernels.insert(kernels.end(), found->begin(), found->end());
  }
  return kernels;
}

Result<std::vector<std::int64_t>> integers_of(const toml::node& node) {
  if (!node.is_array()) return std::vector{GPUPROBE_TRY(integer_of(node))};
  std::vector<std::int64_t> values;
  for (const toml::node& item : *node.as_array()) values.push_back(GPUPROBE_TRY(integer_of(item)));
  return values;
}

Result<Parameter> read_parameter(std::string_view name, const toml::node& node) {
  Parameter parameter{.name = std::string(name)};
  const toml::table* table = node.as_table();
  if (const toml::node* list = table == nullptr ? &node : table->get("values")) {
    parameter.values = GPUPROBE_TRY(integers_of(*list));
  }
  if (table == nullptr) return parameter;
  GPUPROBE_TRY(only_keys(*table, {"min", "max", "step", "power_of_two", "values"}));
  for (const auto& [key, field] :
       {std::pair{"min", &parameter.min}, {"max", &parameter.max}, {"step", &parameter.step}}) {
    if (const toml::node* value = table->get(key)) *field = GPUPROBE_TRY(integer_of(*value));
  }
  parameter.power_of_two = GPUPROBE_TRY(flag_in(*table, "power_of_two"));
  return parameter;
}

// A program or library that a spec names. The index points into it, so it is never moved.
struct KernelFile {
  KernelFile(std::vector<Kernel> read, Count number) : kernels(std::move(read)), index(kernels) {
    // Modules of different files must not be taken for one.
    for (Kernel& kernel : kernels) kernel.module += number << 32;
  }
  KernelFile(const KernelFile&) = delete;

  std::vector<Kernel> kernels;
  KernelIndex index;
};

class SpecReader {
 public:
  explicit SpecReader(const std::string& folder) : folder_(folder) {}

  Result<Spec> read(const toml::table& root) && {
    GPUPROBE_TRY(only_keys(root, {"name", "maximize", "constraints", "parameters", "kernel",
                                  "launch", "kernels", "memory", "tune"}));
    spec_.name = GPUPROBE_TRY(text_in(root, "name"));
    if (const toml::node* name = root.get("name")) mark("name", *name);
    GPUPROBE_TRY(read_list(root, "maximize", spec_.maximize));
    GPUPROBE_TRY(read_list(root, "constraints", spec_.constraints));
    if (!root.contains("parameters")) return invalid("the [parameters] table is missing");
    GPUPROBE_TRY(read_parameters(*GPUPROBE_TRY(section(root, "parameters"))));
    GPUPROBE_TRY(read_launch(*GPUPROBE_TRY(section(root, "launch"))));
    const toml::table& kernel = *GPUPROBE_TRY(section(root, "kernel"));
    GPUPROBE_TRY(read_main_kernel(kernel));
    hash_source(root);
    GPUPROBE_TRY(read_other_kernels(*GPUPROBE_TRY(section(root, "kernels"))));
    GPUPROBE_TRY(count_rest_of_file(kernel));
    GPUPROBE_TRY(read_memory(*GPUPROBE_TRY(section(root, "memory"))));
    GPUPROBE_TRY(CompiledSpec::of(spec_));
    return std::move(spec_);
  }

 private:
  void mark(const std::string& key, const toml::node& node) {
    spec_.lines[key] = node.source().begin.line;
  }

  Result<const toml::table*> section(const toml::table& root, const char* key) {
    const toml::node* node = root.get(key);
    if (node == nullptr) return &empty_;
    if (!node->is_table()) return mistake_at(*node, cat(key, " must be a table: [", key, ']'));
    mark(key, *node);
    return node->as_table();
  }

  Result<> read_list(const toml::table& table, const char* key, std::vector<std::string>& texts) {
    const toml::node* node = table.get(key);
    if (node == nullptr) return {};
    if (!texts.empty()) return mistake_at(*node, cat(key, " is given twice"));
    texts = GPUPROBE_TRY(expressions_of(*node));
    mark(key, *node);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      mark(cat(key, '[', i, ']'), node->is_array() ? (*node->as_array())[i] : *node);
    }
    return {};
  }

  Result<> read_cost(const toml::table& table, std::string_view section, const char* key,
                     std::optional<std::string>& text) {
    const toml::node* node = table.get(key);
    if (node == nullptr) return {};
    mark(cat(section, '.', key), *node);
    text = GPUPROBE_TRY(expression_of(*node));
    return {};
  }

  Result<> read_parameters(const toml::table& table) {
    // The table is sorted by name, but the order in the file breaks ties.
    std::map<toml::source_position, Parameter> in_order;
    for (const auto& [name, node] : table) {
      if (name == "constraints" || name == "maximize") return misplaced(node, name.str());
      mark(cat("parameters.", name.str()), node);
      in_order[name.source().begin] = GPUPROBE_TRY(read_parameter(name.str(), node));
    }
    for (auto& [position, parameter] : in_order) spec_.parameters.push_back(std::move(parameter));
    return {};
  }

  static Error misplaced(const toml::node& node, std::string_view key) {
    return mistake_at(node, cat("move ", key, " above the first [table]"));
  }

  Result<> read_launch(const toml::table& table) {
    // What is added at the end of the file lands in this table.
    GPUPROBE_TRY(read_list(table, "constraints", spec_.constraints));
    GPUPROBE_TRY(only_keys(table, {"grid", "block", "cluster", "dynamic_shared", "global_memory",
                                   "cooperative", "non_portable_cluster", "constraints"}));
    GPUPROBE_TRY(read_cost(table, "launch", "global_memory", spec_.launch.global_memory));
    return read_launch_shape(table, "launch", spec_.launch);
  }

  Result<> read_launch_shape(const toml::table& table, std::string_view section,
                             SpecLaunch& launch) {
    for (const auto& [key, field] : {std::pair{"grid", &launch.grid},
                                     {"block", &launch.block},
                                     {"cluster", &launch.cluster}}) {
      const toml::node* node = table.get(key);
      if (node == nullptr) continue;
      mark(cat(section, '.', key), *node);
      *field = GPUPROBE_TRY(expressions_of(*node));
    }
    GPUPROBE_TRY(read_cost(table, section, "dynamic_shared", launch.dynamic_shared));
    launch.cooperative = GPUPROBE_TRY(flag_in(table, "cooperative"));
    launch.non_portable_cluster = GPUPROBE_TRY(flag_in(table, "non_portable_cluster"));
    return {};
  }

  Result<> read_resources(const toml::table& table, std::string_view section, SpecKernel& kernel) {
    GPUPROBE_TRY(read_cost(table, section, "registers", kernel.registers));
    GPUPROBE_TRY(read_cost(table, section, "static_shared", kernel.static_shared));
    GPUPROBE_TRY(read_cost(table, section, "stack", kernel.stack));
    return read_cost(table, section, "launch_bounds", kernel.launch_bounds);
  }

  // The table's `file`, or `otherwise` if it names none. Each file is read once.
  Result<const KernelFile*> file_in(const toml::table& table, const KernelFile* otherwise) {
    const std::string name = GPUPROBE_TRY(text_in(table, "file"));
    if (!table.contains("file")) return otherwise;
    const std::string path = name.starts_with('/') ? name : folder_ + name;
    if (const auto known = files_.find(path); known != files_.end()) return &known->second;
    Result<std::vector<Kernel>> file = read_kernels(path);
    if (!file) return mistake_at(*table.get("file"), file.error().message);
    return &files_.try_emplace(path, *std::move(file), std::ssize(files_)).first->second;
  }

  Result<> read_images(const KernelFile& file, const std::string& name, const toml::node& place,
                       SpecKernel& kernel) {
    const Result<const KernelIndex::Group*> found = file.index.find(name);
    if (!found) return mistake_at(place, found.error().message);
    described_.insert(*found);
    kernel.images = images_for_spec(**found);
    return {};
  }

  Result<> read_main_kernel(const toml::table& table) {
    GPUPROBE_TRY(only_keys(table, {"registers", "static_shared", "stack", "launch_bounds", "file",
                                   "name", "also_runs", "source"}));
    GPUPROBE_TRY(read_resources(table, "kernel", spec_.kernel));
    const std::string name = GPUPROBE_TRY(text_in(table, "name"));
    main_file_ = GPUPROBE_TRY(file_in(table, nullptr));
    if (main_file_ == nullptr) return {};
    return read_images(*main_file_, name.empty() ? "*" : name, *table.get("file"), spec_.kernel);
  }

  // Only `tune` needs the source, so it alone complains of mistakes in these keys.
  void hash_source(const toml::table& root) {
    const auto source = root["kernel"]["source"].value<std::string>();
    if (!source) return;
    const auto given = root["tune"]["options"];
    std::vector<std::string> options;
    if (given.is_string()) options.push_back(given.value_or(std::string()));
    if (const toml::array* list = given.as_array()) {
      for (const toml::node& option : *list) options.push_back(option.value_or(std::string()));
    }
    spec_.kernel.source_hash = hash_of_source(folder_, *source, options);
  }

  Result<> read_other_kernels(const toml::table& tables) {
    if (tables.size() >= CompiledSpec::kMostKernels) {
      return mistake_at(tables, cat("a spec has at most ", CompiledSpec::kMostKernels, " kernels"));
    }
    for (const auto& [key, node] : tables) {
      const toml::table* table = node.as_table();
      if (table == nullptr) {
        return mistake_at(node, "give each further kernel a table of its own: [kernels.NAME]");
      }
      GPUPROBE_TRY(reject_program_keys(*table));
      GPUPROBE_TRY(only_keys(
          *table, {"registers", "static_shared", "stack", "launch_bounds", "file", "name", "grid",
                   "block", "cluster", "dynamic_shared", "cooperative", "non_portable_cluster"}));
      OtherKernel& other = spec_.other_kernels.emplace_back();
      other.name = key.str();
      const std::string section = cat("kernels.", other.name);
      mark(section, node);
      GPUPROBE_TRY(read_resources(*table, section, other.kernel));
      GPUPROBE_TRY(read_launch_shape(*table, section, other.launch));
      const std::string name = GPUPROBE_TRY(text_in(*table, "name"));
      if (const KernelFile* file = GPUPROBE_TRY(file_in(*table, main_file_))) {
        GPUPROBE_TRY(read_images(*file, name.empty() ? other.name : name, node, other.kernel));
      }
    }
    return {};
  }

  // These keys land in the last table when they are added at the end of the file.
  static Result<> reject_program_keys(const toml::table& table) {
    for (const char* key : {"constraints", "maximize"}) {
      if (const toml::node* node = table.get(key)) return misplaced(*node, key);
    }
    const toml::node* memory = table.get("global_memory");
    if (memory == nullptr) return {};
    return mistake_at(*memory, "give all of the program's global_memory under [launch]");
  }

  // Any kernel of `kernel.file` may run, unless `also_runs` says which do.
  Result<> count_rest_of_file(const toml::table& kernel) {
    const toml::node* listed = kernel.get("also_runs");
    if (main_file_ == nullptr) {
      if (listed != nullptr) return mistake_at(*listed, "also_runs needs a file to look in");
      return {};
    }
    std::vector<const KernelIndex::Group*> running;
    if (listed == nullptr) {
      for (const KernelIndex::Group& group : main_file_->index.groups()) running.push_back(&group);
    } else {
      running = GPUPROBE_TRY(kernels_named(*listed, main_file_->index));
    }
    std::erase_if(running, [&](const auto* group) { return described_.contains(group); });
    spec_.file_kernels = memory_by_module(running);
    return {};
  }

  Result<> read_memory(const toml::table& table) {
    if (table.empty()) return {};
    GPUPROBE_TRY(reject_program_keys(table));
    GPUPROBE_TRY(only_keys(table, {"module_globals", "stack_limit", "heap", "printf"}));
    spec_.memory = ProgramMemory{.module_globals = allocation_size(
                                     GPUPROBE_TRY(size_in(table, "module_globals")).value_or(0)),
                                 .stack = GPUPROBE_TRY(size_in(table, "stack_limit")),
                                 .heap = GPUPROBE_TRY(size_in(table, "heap")),
                                 .calls_printf = GPUPROBE_TRY(flag_in(table, "printf")),
                                 .calls_malloc = table.contains("heap")};
    if (spec_.memory->stack > kLargestStack) {
      return mistake_at(*table.get("stack_limit"), cat("stack_limit is at most ", kLargestStack));
    }
    return {};
  }

  const std::string& folder_;
  std::map<std::string, KernelFile> files_;
  const KernelFile* main_file_ = nullptr;
  // The kernels that have a table in the spec.
  std::set<const KernelIndex::Group*> described_;
  const toml::table empty_;
  Spec spec_;
};

}  // namespace

Error mistake_at(const toml::node& node, std::string_view message) {
  return invalid("line ", node.source().begin.line, ": ", message);
}

// A value with a name or an operator in it, and no quotes.
bool lacks_quotes(std::string_view line) {
  const std::size_t mark = line.find('=');
  if (mark == line.npos) return false;
  const std::string_view value = line.substr(mark + 1, line.find('#') - mark - 1);
  const auto is_code = [](unsigned char c) { return std::isalpha(c) != 0 || c == '*' || c == '<'; };
  return value.find_first_of("\"'{") == value.npos && std::ranges::any_of(value, is_code);
}

Result<toml::table> parse_toml(std::string_view text) {
  if (text.size() > kLargestSpec) return too_large("a spec has at most ", size_text(kLargestSpec));
  std::string_view rest = text;
  for (Count number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    if (std::count(line.begin(), line.end(), '.') <= kMostDotsInALine) continue;
    return too_large("line ", number, ": more than ", kMostDotsInALine, " dots");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    std::string_view description = error.description();
    std::string_view line;
    for (Count left = error.source().begin.line; left > 0; --left) line = take_line(text);
    const std::string hidden(hidden_cause(line));
    return invalid(
        "line ", error.source().begin.line, ": ", take_line(description),
        hidden.empty() && lacks_quotes(line) ? "; write an expression in quotes" : hidden);
  }
}

Result<> only_keys(const toml::table& table, std::initializer_list<std::string_view> known) {
  for (const auto& [key, node] : table) {
    if (std::find(known.begin(), known.end(), key.str()) != known.end()) continue;
    const std::string hint = did_you_mean(key.str(), {known.begin(), known.size()});
    const std::vector<std::string> names(known.begin(), known.end());
    return mistake_at(node, cat("unknown key ", gpuprobe::quoted(key.str()),
                                hint.empty() ? cat("; expected ", join(names, ", ")) : hint));
  }
  return {};
}

Result<std::string> expression_of(const toml::node& node) {
  if (node.is_string()) return node.as_string()->get();
  // This takes 1e6 and true as well.
  if (const auto number = node.value<std::int64_t>()) return cat(*number);
  return mistake_at(node, "expected a whole number, or an expression in quotes");
}

Result<std::vector<std::string>> expressions_of(const toml::node& node) {
  if (!node.is_array()) return std::vector{GPUPROBE_TRY(expression_of(node))};
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array())
    texts.push_back(GPUPROBE_TRY(expression_of(item)));
  return texts;
}

Result<std::int64_t> integer_of(const toml::node& node) {
  const Result<std::int64_t> value = constant_value(GPUPROBE_TRY(expression_of(node)));
  return value ? value : mistake_at(node, value.error().message);
}

Result<Spec> spec_from_toml(const toml::table& root, const std::string& folder) {
  return SpecReader(folder).read(root);
}

Result<Spec> parse_spec(std::string_view text, const std::string& folder) {
  Spec spec = GPUPROBE_TRY(spec_from_toml(GPUPROBE_TRY(parse_toml(text)), folder));
  keep_source(spec, text, folder);
  return spec;
}

void keep_source(Spec& spec, std::string_view text, const std::string& folder) {
  if (!code_of(spec)) return;
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::weakly_canonical(folder + '.', ignored) / "";
  spec.source = {std::string(text), whole.string()};
}

Result<Spec> read_spec(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_text(path, kLargestSpec));
  return at(path, parse_spec(text, path.substr(0, path.rfind('/') + 1)));
}

}  // namespace gpuprobe
