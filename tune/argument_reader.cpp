#include "tune/argument_reader.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/shape.hpp"
#include "core/base/try.hpp"
#include "core/spec/expression.hpp"
#include "tune/numbers.hpp"

namespace gpuprobe {
namespace {

constexpr double kDefaultIntegerLimit = 100;
constexpr Bytes kPointerBytes = 8;
constexpr Bytes kLargestAlignment = 16;

// A number, or one of CUDA's vectors of them.
struct ArgumentType {
  NumberType number = NumberType::kFloat32;
  Count lanes = 1;
};

std::optional<ArgumentType> parse_argument_type(std::string_view word) {
  using enum NumberType;
  constexpr std::pair<std::string_view, NumberType> kVectors[] = {
      {"char", kInt8},      {"uchar", kUint8},      {"short", kInt16},  {"ushort", kUint16},
      {"int", kInt32},      {"uint", kUint32},      {"long", kInt64},   {"ulong", kUint64},
      {"longlong", kInt64}, {"ulonglong", kUint64}, {"half", kFloat16}, {"float", kFloat32},
      {"double", kFloat64}};
  if (ArgumentType type; kShape<NumberType>.parse(word, &type.number)) return type;
  if (word == "dim3") return ArgumentType{kUint32, 3};
  for (const auto& [name, number] : kVectors) {
    for (const Count lanes : {2, 3, 4}) {
      if (word == cat(name, lanes)) return ArgumentType{number, lanes};
    }
  }
  return std::nullopt;
}

// Numbers and pointers, laid out as the members of a C struct are.
struct ArgumentLayout {
  std::vector<KernelArgument> members;
  Bytes size = 0;
  Bytes alignment = 1;

  void append(ArgumentLayout part) {
    size = round_up(size, part.alignment);
    for (KernelArgument& member : part.members) {
      member.offset += size;
      members.push_back(std::move(member));
    }
    size += part.size;
    alignment = std::max(alignment, part.alignment);
  }
};

class ArgumentReader {
 public:
  ArgumentReader(const TuneJob& job, std::span<const std::string> names)
      : job_(job), names_(names) {}

  Result<ArgumentLayout> read(const toml::node& node, const std::string& name) const {
    if (!node.is_table()) return mistake_at(node, "write { name = ..., type = ..., count = ... }");
    const toml::table& table = *node.as_table();
    if (table.contains("fields")) return read_struct(table, name);
    const std::optional<ArgumentType> type =
        parse_argument_type(table["type"].value_or(std::string()));
    if (!type) {
      const auto words = kShape<NumberType>.words;
      return mistake_at(node, cat("type must be one of ",
                                  join(std::vector<std::string>(words.begin(), words.end()), ", "),
                                  ", dim3, or a vector such as float4. A struct has fields"));
    }
    if (!table.contains("value"))
      return ArgumentLayout{
          {GPUPROBE_TRY(read_array(table, name, *type))}, kPointerBytes, kPointerBytes};
    GPUPROBE_TRY(only_keys(table, {"name", "type", "value"}));
    if (type->lanes == 1) return read_number(*table.get("value"), name, type->number);
    return read_vector(*table.get("value"), name, *type, table["type"] == "dim3");
  }

 private:
  Result<std::string> formula_of(const toml::node& node) const {
    std::string text = GPUPROBE_TRY(expression_of(node));
    const Result<Expression> parsed = Expression::parse(text, names_);
    if (!parsed) return mistake_at(node, parsed.error().message);
    return text;
  }

  Result<ArgumentLayout> read_struct(const toml::table& table, const std::string& name) const {
    GPUPROBE_TRY(only_keys(table, {"name", "type", "fields"}));
    const toml::array* fields = table["fields"].as_array();
    if (fields == nullptr || fields->empty() ||
        table["type"].value_or(std::string("struct")) != "struct")
      return mistake_at(
          table, "write a struct as { name = ..., fields = [{ type = ..., value = ... }, ...] }");
    ArgumentLayout layout;
    Count place = 0;
    for (const toml::node& field : *fields) {
      const std::string own = toml::node_view(field)["name"].value_or(cat(++place));
      layout.append(GPUPROBE_TRY(read(field, cat(name, '.', own))));
    }
    layout.size = round_up(layout.size, layout.alignment);
    return layout;
  }

  Result<ArgumentLayout> read_number(const toml::node& value, const std::string& name,
                                     NumberType type) const {
    KernelArgument argument{.name = name, .type = type};
    if (value.is_floating_point() && type >= NumberType::kFloat16) {
      argument.number = value.as_floating_point()->get();
    } else {
      argument.value = GPUPROBE_TRY(formula_of(value));
    }
    return ArgumentLayout{{argument}, size_of(type), size_of(type)};
  }

  Result<ArgumentLayout> read_vector(const toml::node& value, const std::string& name,
                                     ArgumentType type, bool is_dim3) const {
    const toml::array* given = value.as_array();
    const Count count = given == nullptr ? 0 : std::ssize(*given);
    if (count > type.lanes || count < (is_dim3 ? 1 : type.lanes))
      return mistake_at(
          value, cat("value must be a list of ", is_dim3 ? "1 to " : "", type.lanes, " numbers"));
    const toml::value<std::int64_t> one(1);
    ArgumentLayout layout;
    for (Count lane = 0; lane < type.lanes; ++lane)
      layout.append(GPUPROBE_TRY(
          read_number(lane < count ? (*given)[lane] : static_cast<const toml::node&>(one),
                      cat(name, '.', "xyzw"[lane]), type.number)));
    if (type.lanes != 3) layout.alignment = std::min(layout.size, kLargestAlignment);
    return layout;
  }

  Result<KernelArgument> read_array(const toml::table& table, const std::string& name,
                                    ArgumentType type) const {
    GPUPROBE_TRY(
        only_keys(table, {"name", "type", "count", "fill", "below", "file", "expected", "value"}));
    if (!table.contains("count"))
      return mistake_at(table, "give an array a count, or a number a value");
    KernelArgument argument{.name = name, .type = type.number};
    argument.count = GPUPROBE_TRY(formula_of(*table.get("count")));
    if (type.lanes > 1) argument.count = cat('(', *argument.count, ") * ", type.lanes);
    argument.file = GPUPROBE_TRY(path_of(job_, table.get("file")));
    argument.expected = GPUPROBE_TRY(path_of(job_, table.get("expected")));
    const bool is_output = std::ranges::count(job_.outputs, name) > 0 || !argument.expected.empty();
    const auto fill = table["fill"];
    if (!argument.file.empty()) {
      if (fill) return mistake_at(table, "give either fill or file");
      argument.fill = Fill::kFile;
    } else if (fill.is_number()) {
      argument.number = fill.value_or(0.0);
    } else if (fill == "index") {
      argument.fill = Fill::kIndex;
    } else if (fill == "random" || (!fill && !is_output)) {
      argument.fill = Fill::kRandom;
      argument.number = argument.type >= NumberType::kFloat16 ? 1 : kDefaultIntegerLimit;
      GPUPROBE_TRY(read_amount(table, "below", argument.number));
    } else if (fill) {
      return mistake_at(table, "fill must be \"random\", \"index\" or a number");
    }
    return argument;
  }

  const TuneJob& job_;
  std::span<const std::string> names_;
};

}  // namespace

Result<> read_arguments(const toml::array& list, std::span<const std::string> names, TuneJob& job) {
  for (const toml::node& node : list) {
    const std::string name =
        toml::node_view(node)["name"].value_or(cat("argument ", job.parameters.size() + 1));
    ArgumentLayout layout = GPUPROBE_TRY(ArgumentReader(job, names).read(node, name));
    for (KernelArgument& member : layout.members) {
      if (std::ranges::count(job.arguments, member.name, &KernelArgument::name) > 0)
        return mistake_at(node, cat(gpuprobe::quoted(member.name), " is given twice"));
      member.parameter = std::ssize(job.parameters);
      job.arguments.push_back(std::move(member));
    }
    job.parameters.push_back({name, layout.size});
  }
  return {};
}

Result<std::string> path_of(const TuneJob& job, const toml::node* node) {
  if (node == nullptr) return std::string();
  if (!node->is_string()) return mistake_at(*node, "expected a text in quotes");
  const std::string& path = node->as_string()->get();
  return path.empty() || path.starts_with('/') ? path : job.folder + path;
}

Result<> read_amount(const toml::table& table, const char* key, double& number) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return {};
  number = node->value<double>().value_or(-1);
  if (number >= 0 && std::isfinite(number)) return {};
  return mistake_at(*node, cat(key, " must be a number that is not negative"));
}

}  // namespace gpuprobe
