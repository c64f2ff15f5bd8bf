#include "io/spec_file.hpp"

#include <algorithm>

#include "core/base/plain_text.hpp"
#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/spec/compiled.hpp"
#include "io/binary.hpp"
#include "io/file.hpp"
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

Result<std::vector<Kernel>> read_images(const std::string& path, const std::string& name) {
  const BinaryFile file = GPUPROBE_TRY(read_binary(path));
  const KernelIndex index(file.kernels);
  std::vector<Kernel> images;
  for (const Kernel* image : *GPUPROBE_TRY(index.find(name.empty() ? "*" : name))) {
    images.push_back(*image);
  }
  return images;
}

class SpecReader {
 public:
  Result<Spec> read(const toml::table& root, const std::string& folder) && {
    GPUPROBE_TRY(only_keys(
        root, {"name", "maximize", "constraints", "parameters", "kernel", "launch", "tune"}));
    spec_.name = GPUPROBE_TRY(text_in(root, "name"));
    if (const toml::node* name = root.get("name")) mark("name", *name);
    GPUPROBE_TRY(read_list(root, "maximize", spec_.maximize));
    GPUPROBE_TRY(read_list(root, "constraints", spec_.constraints));
    if (!root.contains("parameters")) return invalid("the [parameters] table is missing");
    GPUPROBE_TRY(read_parameters(*GPUPROBE_TRY(section(root, "parameters"))));
    GPUPROBE_TRY(read_launch(*GPUPROBE_TRY(section(root, "launch"))));
    GPUPROBE_TRY(read_kernel(*GPUPROBE_TRY(section(root, "kernel")), folder));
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

  Result<> read_cost(const toml::table& table, const char* section, const char* key,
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
    SpecLaunch& launch = spec_.launch;
    for (const auto& [key, field] : {std::pair{"grid", &launch.grid},
                                     {"block", &launch.block},
                                     {"cluster", &launch.cluster}}) {
      const toml::node* node = table.get(key);
      if (node == nullptr) continue;
      mark(cat("launch.", key), *node);
      *field = GPUPROBE_TRY(expressions_of(*node));
    }
    GPUPROBE_TRY(read_cost(table, "launch", "dynamic_shared", launch.dynamic_shared));
    GPUPROBE_TRY(read_cost(table, "launch", "global_memory", launch.global_memory));
    launch.cooperative = GPUPROBE_TRY(flag_in(table, "cooperative"));
    launch.non_portable_cluster = GPUPROBE_TRY(flag_in(table, "non_portable_cluster"));
    return {};
  }

  Result<> read_kernel(const toml::table& table, const std::string& folder) {
    GPUPROBE_TRY(only_keys(
        table, {"registers", "static_shared", "stack", "launch_bounds", "file", "name", "source"}));
    SpecKernel& kernel = spec_.kernel;
    GPUPROBE_TRY(read_cost(table, "kernel", "registers", kernel.registers));
    GPUPROBE_TRY(read_cost(table, "kernel", "static_shared", kernel.static_shared));
    GPUPROBE_TRY(read_cost(table, "kernel", "stack", kernel.stack));
    GPUPROBE_TRY(read_cost(table, "kernel", "launch_bounds", kernel.launch_bounds));
    const std::string file = GPUPROBE_TRY(text_in(table, "file"));
    const std::string name = GPUPROBE_TRY(text_in(table, "name"));
    if (!table.contains("file")) return {};
    auto images = read_images(file.starts_with('/') ? file : folder + file, name);
    if (!images) return mistake_at(*table.get("file"), images.error().message);
    kernel.images = *std::move(images);
    return {};
  }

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
  return SpecReader().read(root, folder);
}

Result<Spec> parse_spec(std::string_view text, const std::string& folder) {
  return spec_from_toml(GPUPROBE_TRY(parse_toml(text)), folder);
}

Result<Spec> read_spec(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_text(path, kLargestSpec));
  return at(path, parse_spec(text, path.substr(0, path.rfind('/') + 1)));
}

}  // namespace gpuprobe
