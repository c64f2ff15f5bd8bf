#include "tune/job.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/base/try.hpp"
#include "core/spec/compiled.hpp"
#include "io/file.hpp"
#include "io/scan.hpp"
#include "io/spec_file.hpp"
#include "tune/argument_reader.hpp"

namespace gpuprobe {
namespace {

constexpr double kLongestTimeout = 86400;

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

// A text is for the shell, and a list runs as it is.
Result<std::vector<std::string>> command_of(const toml::node* node) {
  std::vector<std::string> command = GPUPROBE_TRY(texts_of(node));
  if (node == nullptr) return command;
  if (command.empty() || command[0].empty()) return mistake_at(*node, "the command is empty");
  if (node->is_string()) command.insert(command.begin(), {"/bin/sh", "-c"});
  return command;
}

// Absolute, with a final slash.
Result<std::string> real_folder(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> folder(realpath(path.c_str(), nullptr), std::free);
  if (!folder) return system_error(path);
  return cat(folder.get(), '/');
}

class JobReader {
 public:
  Result<TuneJob> read(const toml::table& root, const std::string& folder,
                       const std::vector<std::string>& program) && {
    job_.folder = folder;
    job_.spec = GPUPROBE_TRY(spec_from_toml(root, folder));
    spec_ = GPUPROBE_TRY(CompiledSpec::of(job_.spec));
    if (job_.spec.name.empty()) return invalid("name the spec, since results are stored by name");
    const toml::table none;
    const toml::table* tune = root["tune"].as_table();
    if (tune == nullptr && program.empty())
      return invalid(
          "add a [tune] table with the kernel's arguments or with a command, or name a program "
          "after --");
    if (tune == nullptr) tune = &none;
    GPUPROBE_TRY(
        only_keys(*tune, {"command", "build", "arguments", "options", "outputs", "reference",
                          "tolerance", "absolute_tolerance", "timeout", "elements"}));
    GPUPROBE_TRY(read_settings(*tune));
    if (!program.empty()) {
      GPUPROBE_TRY(read_program(*tune, program));
    } else {
      GPUPROBE_TRY(tune->contains("command") ? read_command(*tune) : read_kernel(root, *tune));
    }
    if (!job_.command.empty() && !job_.outputs.empty() && !job_.reference)
      return mistake_at(*tune, "outputs need a reference: the values whose outputs are right");
    return std::move(job_);
  }

 private:
  Result<> read_settings(const toml::table& tune) {
    job_.outputs = GPUPROBE_TRY(texts_of(tune.get("outputs")));
    GPUPROBE_TRY(read_amount(tune, "tolerance", job_.tolerance));
    GPUPROBE_TRY(read_amount(tune, "absolute_tolerance", job_.absolute_tolerance));
    job_.build = GPUPROBE_TRY(command_of(tune.get("build")));
    if (const toml::node* timeout = tune.get("timeout")) {
      job_.timeout_seconds = timeout->value<double>();
      if (!(job_.timeout_seconds > 0) || job_.timeout_seconds > kLongestTimeout)
        return mistake_at(*timeout, "timeout is in seconds, above 0 and up to a day");
    }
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
    job_.command = GPUPROBE_TRY(command_of(&node));
    return {};
  }

  Result<> read_program(const toml::table& tune, const std::vector<std::string>& program) {
    if (tune.contains("command"))
      return mistake_at(*tune.get("command"),
                        "the spec has a command of its own, so give none after --");
    job_.command = program;
    job_.is_program = true;
    job_.folder = GPUPROBE_TRY(real_folder("."));
    if (!job_.spec.kernel.images.empty()) job_.kernel = job_.spec.kernel.images[0].name;
    // These outputs are the kernel's arrays, which a program keeps to itself.
    if (tune.contains("arguments")) job_.outputs.clear();
    return {};
  }

  Result<> read_kernel(const toml::table& root, const toml::table& tune) {
    if (!job_.build.empty())
      return mistake_at(*tune.get("build"),
                        "build goes with a command; a kernel.source is compiled by tune itself");
    job_.file = GPUPROBE_TRY(path_of(job_, root["kernel"]["file"].node()));
    job_.source = GPUPROBE_TRY(path_of(job_, root["kernel"]["source"].node()));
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
    GPUPROBE_TRY(read_arguments(*arguments, spec_.names(), job_));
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

  TuneJob job_;
  CompiledSpec spec_;
};

}  // namespace

Result<TuneJob> read_tune_job(const std::string& path, const std::vector<std::string>& program) {
  const std::string text = GPUPROBE_TRY(read_text(path, kLargestSpec));
  const toml::table root = GPUPROBE_TRY(at(path, parse_toml(text)));
  const std::string folder = GPUPROBE_TRY(real_folder(path.substr(0, path.rfind('/') + 1) + "."));
  TuneJob job = GPUPROBE_TRY(at(path, JobReader().read(root, folder, program)));
  keep_source(job.spec, text, folder);
  return job;
}

}  // namespace gpuprobe
