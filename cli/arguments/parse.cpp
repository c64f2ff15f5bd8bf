#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/arguments/options.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

CLI::Option* declare(CLI::App& app, const Options::Option& option) {
  const bool positional = !option.name.starts_with('-');
  if (!positional && option.placeholder.empty()) {
    return app.add_flag(option.name)->description(option.help)->disable_flag_override();
  }
  CLI::Option* declared = app.add_option(option.name)->description(option.help);
  declared->required(option.required && !(positional && option.repeats))
      ->option_text(positional ? " " : option.placeholder);
  if (option.repeats) declared->take_all();
  if (option.repeats && positional) declared->expected(1, -1)->allow_extra_args();
  return declared;
}

Error unexpected(const Options& options, const std::string& argument) {
  std::vector<std::string_view> names;
  for (const Options::Option& option : options.all()) names.push_back(option.name);
  if (!argument.starts_with('-'))
    return invalid("unexpected argument ", gpuprobe::quoted(argument));
  const std::string name = argument.substr(0, argument.find('='));
  return invalid("unknown option ", gpuprobe::quoted(name), did_you_mean(name, names));
}

// CLI11 would take the next option as the value of one that has none.
Result<std::vector<std::string>> with_values(const Options& options,
                                             std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    words.push_back(arguments[i]);
    if (i + 1 < arguments.size() && !arguments[i + 1].starts_with("--")) continue;
    for (const Options::Option& option : options.all()) {
      if (option.name != arguments[i] || !option.name.starts_with('-') ||
          option.placeholder.empty())
        continue;
      if (!option.implied) return invalid(option.name, " needs a value: ", option.placeholder);
      words.push_back(*option.implied);
    }
  }
  return words;
}

}  // namespace

Result<std::optional<std::string>> parse(const Usage& usage, const Options& options,
                                         std::span<const std::string> arguments) {
  CLI::App app(usage.summary, usage.name);
  std::string footer = "Examples:";
  for (const std::string_view line : split(trim(usage.examples), '\n')) footer += cat("\n  ", line);
  app.footer(footer);
  std::vector<CLI::Option*> declared;
  for (const Options::Option& option : options.all()) declared.push_back(declare(app, option));
  // CLI11 splits a word like "[1,2]", so another program's arguments never reach it.
  const auto takes_rest = [](const Options::Option& option) {
    return option.repeats && !option.name.starts_with('-');
  };
  std::span<const std::string> rest;
  if (const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
      dashes != arguments.end() &&
      std::any_of(options.all().begin(), options.all().end(), takes_rest)) {
    rest = {dashes + 1, arguments.end()};
    arguments = {arguments.begin(), dashes};
  }
  const std::vector<std::string> words = GPUPROBE_TRY(with_values(options, arguments));
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::optional(app.help());
  } catch (const CLI::ParseError& error) {
    for (const std::string& extra : app.remaining()) {
      if (extra != "--") return unexpected(options, extra);
    }
    return invalid(error.what(), "; see ", usage.name, " --help");
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const Options::Option& option = options.all()[i];
    if (!option.repeats && !option.placeholder.empty() && declared[i]->count() > 1) {
      return invalid(option.name, " is given twice");
    }
    std::vector<std::string> texts = declared[i]->results();
    if (takes_rest(option)) texts.insert(texts.end(), rest.begin(), rest.end());
    if (option.required && texts.empty())
      return invalid(option.name, " is required; see ", usage.name, " --help");
    for (const std::string& text : texts) GPUPROBE_TRY(at(option.name, option.take(text)));
  }
  return std::optional<std::string>();
}

}  // namespace gpuprobe
