#include "tune/job.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "core/base/shape.hpp"
#include "core/base/try.hpp"
#include "core/spec/compiled.hpp"
#include "io/file.hpp"
#include "io/scan.hpp"
#include "io/spec_file.hpp"
#include "io/toml.hpp"

namespace gpuprobe {
namespace {

constexpr double kLongestTimeout = 86400;
constexpr double kDefaultIntegerLimit = 100;

Result<std::string> text_of(const toml::node& node) {
  if (!node.is_string()) return mistake_at(node, "expected a text in quotes");
  return node.as_string()->get();
}

Result<std::vector<std::string>> texts_of(const toml::node* node) {
  std::vector<std::string> texts;
  if (node == nullptr) return texts;
  if (!node->is_array()) return std::vector{GPUPROBE_TRY(text_of(*node))};
  for (const toml::node& item : *node->as_array()) texts.push_back(GPUPROBE_TRY(text_of(item)));
  return texts;
}

// Leaves `number` alone if the key is absent.
Result<> read_amount(const toml::table& table, const char* key, double& number) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return {};
  number = node->value<double>().value_or(-1);
  if (number >= 0 && std::isfinite(number)) return {};
  return mistake_at(*node, cat(key, " must be a number that is not negative"));
}

class JobReader {
 public:
  Result<TuneJob> read(const toml::table& root, const std::string& folder) && {
    job_.folder = folder;
    job_.spec = GPUPROBE_TRY(spec_from_toml(root, folder));
    spec_ = GPUPROBE_TRY(CompiledSpec::of(job_.spec));
    if (job_.spec.name.empty()) return invalid("name the spec, since results are stored by name");
    const toml::table* tune = root["tune"].as_table();
    if (tune == nullptr)
      return invalid("add a [tune] table with the kernel's arguments, or with a command");
    GPUPROBE_TRY(only_keys(*tune, {"command", "arguments", "options", "outputs", "reference",
                                   "tolerance", "absolute_tolerance", "timeout", "elements"}));
    GPUPROBE_TRY(read_settings(*tune));
    GPUPROBE_TRY(tune->contains("command") ? read_command(*tune) : read_kernel(root, *tune));
    return std::move(job_);
  }

 private:
  Result<std::string> path_of(const toml::node* node) const {
    const std::string path = node == nullptr ? "" : GPUPROBE_TRY(text_of(*node));
    return path.empty() || path.starts_with('/') ? path : job_.folder + path;
  }

  Result<> read_settings(const toml::table& tune) {
    job_.outputs = GPUPROBE_TRY(texts_of(tune.get("outputs")));
    GPUPROBE_TRY(read_amount(tune, "tolerance", job_.tolerance));
    GPUPROBE_TRY(read_amount(tune, "absolute_tolerance", job_.absolute_tolerance));
    GPUPROBE_TRY(read_amount(tune, "timeout", job_.timeout_seconds));
    if (job_.timeout_seconds == 0 || job_.timeout_seconds > kLongestTimeout)
      return mistake_at(*tune.get("timeout"), "timeout is in seconds, above 0 and up to a day");
    if (const toml::node* elements = tune.get("elements")) {
      job_.elements = GPUPROBE_TRY(integer_of(*elements));
      if (job_.elements < 1) return mistake_at(*elements, "elements must be at least 1");
    }
    return tune.contains("reference") ? read_reference(*tune.get("reference")) : Result<>{};
  }

  Result<> read_reference(const toml::node& node) {
    if (!node.is_table()) return mistake_at(node, "write reference = { NAME = VALUE, ... }");
    Values values;
    for (const auto& [name, value] : *node.as_table())
      values[std::string(name.str())] = GPUPROBE_TRY(integer_of(value));
    for (std::size_t i = 0; i < spec_.names().size(); ++i) {
      if (spec_.domains()[i].size() == 1) values.emplace(spec_.names()[i], spec_.domains()[i][0]);
    }
    const Result<Point> point = spec_.point_of(values);
    if (!point) return mistake_at(node, cat("reference: ", point.error().message));
    if (const Formula* broken = GPUPROBE_TRY(spec_.broken_constraint(*point)))
      return mistake_at(node, cat("the reference breaks ", broken->place));
    job_.reference = std::move(values);
    return {};
  }

  Result<> read_command(const toml::table& tune) {
    const toml::node& node = *tune.get("command");
    if (tune.contains("arguments") || tune.contains("options"))
      return mistake_at(node, "a command takes no arguments or options: those describe a kernel");
    job_.command = GPUPROBE_TRY(texts_of(&node));
    if (job_.command.empty() || job_.command[0].empty())
      return mistake_at(node, "the command is empty");
    if (node.is_string()) job_.command.insert(job_.command.begin(), {"/bin/sh", "-c"});
    if (!job_.outputs.empty() && !job_.reference)
      return mistake_at(tune, "outputs need a reference: the values whose outputs are right");
    return {};
  }

  Result<> read_kernel(const toml::table& root, const toml::table& tune) {
    job_.file = GPUPROBE_TRY(path_of(root["kernel"]["file"].node()));
    job_.source = GPUPROBE_TRY(path_of(root["kernel"]["source"].node()));
    job_.kernel = root["kernel"]["name"].value_or(std::string());
    if (job_.file.empty() == job_.source.empty())
      return mistake_at(tune, "give one of kernel.file, kernel.source and tune.command");
    if (!job_.file.empty()) {
      // The kernel is stored with the results, where the model needs its traits.
      std::vector<Kernel>& images = job_.spec.kernel.images;
      job_.kernel = images.at(0).name;
      images = GPUPROBE_TRY(read_kernels(job_.file, {.name = job_.kernel, .traits = true}));
    }
    if (job_.kernel.empty()) return mistake_at(tune, "kernel.name must name the kernel to tune");
    if (job_.spec.launch.grid.empty() || job_.spec.launch.block.empty())
      return mistake_at(tune, "a kernel needs launch.grid and launch.block");
    job_.compiler_options = GPUPROBE_TRY(texts_of(tune.get("options")));

    const toml::array* arguments = tune["arguments"].as_array();
    if (arguments == nullptr)
      return mistake_at(tune, "list the kernel's arguments in tune.arguments");
    for (const toml::node& node : *arguments)
      job_.arguments.push_back(GPUPROBE_TRY(read_argument(node)));
    for (const KernelArgument& argument : job_.arguments) {
      if (!argument.expected.empty() && !is_output(argument.name))
        job_.outputs.push_back(argument.name);
    }
    if (job_.outputs.empty())
      return mistake_at(tune, "name the outputs to compare, so that a wrong candidate cannot win");
    for (const std::string& name : job_.outputs) {
      const auto output = std::ranges::find(job_.arguments, name, &KernelArgument::name);
      if (output == job_.arguments.end() || !output->count)
        return mistake_at(tune,
                          cat("output ", gpuprobe::quoted(name), " is not an array argument"));
      if (output->expected.empty() && !job_.reference)
        return mistake_at(tune, cat("output ", name, " needs tune.reference, or an expected file"));
    }
    return {};
  }

  bool is_output(const std::string& name) const {
    return std::ranges::count(job_.outputs, name) > 0;
  }

  Result<std::string> formula_of(const toml::node& node) const {
    std::string text = GPUPROBE_TRY(expression_of(node));
    const Result<Expression> parsed = Expression::parse(text, spec_.names());
    if (!parsed) return mistake_at(node, parsed.error().message);
    return text;
  }

  Result<KernelArgument> read_argument(const toml::node& node) const {
    if (!node.is_table()) return mistake_at(node, "write { name = ..., type = ..., count = ... }");
    const toml::table& table = *node.as_table();
    KernelArgument argument{
        .name = table["name"].value_or(cat("argument ", job_.arguments.size() + 1))};
    if (std::ranges::count(job_.arguments, argument.name, &KernelArgument::name) > 0)
      return mistake_at(node, cat(gpuprobe::quoted(argument.name), " is given twice"));
    if (!kShape<NumberType>.parse(table["type"].value_or(std::string()), &argument.type)) {
      const auto words = kShape<NumberType>.words;
      return mistake_at(node,
                        cat("type must be one of ",
                            join(std::vector<std::string>(words.begin(), words.end()), ", ")));
    }
    const toml::node* value = table.get("value");
    if (value == nullptr) {
      GPUPROBE_TRY(read_array(table, argument));
      return argument;
    }
    GPUPROBE_TRY(only_keys(table, {"name", "type", "value"}));
    if (value->is_floating_point() && argument.type >= NumberType::kFloat16) {
      argument.number = value->as_floating_point()->get();
    } else {
      argument.value = GPUPROBE_TRY(formula_of(*value));
    }
    return argument;
  }

  Result<> read_array(const toml::table& table, KernelArgument& argument) const {
    GPUPROBE_TRY(
        only_keys(table, {"name", "type", "count", "fill", "below", "file", "expected", "value"}));
    if (!table.contains("count"))
      return mistake_at(table, "give an array a count, or a number a value");
    argument.count = GPUPROBE_TRY(formula_of(*table.get("count")));
    argument.file = GPUPROBE_TRY(path_of(table.get("file")));
    argument.expected = GPUPROBE_TRY(path_of(table.get("expected")));
    const auto fill = table["fill"];
    if (!argument.file.empty()) {
      if (fill) return mistake_at(table, "give either fill or file");
      argument.fill = Fill::kFile;
    } else if (fill.is_number()) {
      argument.number = fill.value_or(0.0);
    } else if (fill == "index") {
      argument.fill = Fill::kIndex;
    } else if (fill == "random" ||
               (!fill && !is_output(argument.name) && argument.expected.empty())) {
      argument.fill = Fill::kRandom;
      argument.number = argument.type >= NumberType::kFloat16 ? 1 : kDefaultIntegerLimit;
      GPUPROBE_TRY(read_amount(table, "below", argument.number));
    } else if (fill) {
      return mistake_at(table, "fill must be \"random\", \"index\" or a number");
    }
    return {};
  }

  TuneJob job_;
  CompiledSpec spec_;
};

}  // namespace

Result<TuneJob> read_tune_job(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_text(path, kLargestSpec));
  const toml::table root = GPUPROBE_TRY(at(path, parse_toml(text)));
  const std::string relative = path.substr(0, path.rfind('/') + 1) + ".";
  const std::unique_ptr<char, void (*)(void*)> folder(realpath(relative.c_str(), nullptr),
                                                      std::free);
  if (!folder) return system_error(path);
  return at(path, JobReader().read(root, cat(folder.get(), '/')));
}

}  // namespace gpuprobe
