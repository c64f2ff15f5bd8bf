#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "arguments/gpu_words.hpp"
#include "arguments/options.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

bool takes_rest(const Options::Option& option) {
  return option.repeats && !option.name.starts_with('-');
}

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
  for (const Options::Option& option : options.all()) {
    if (option.name.starts_with('-')) names.push_back(option.name);
  }
  if (!argument.starts_with('-'))
    return invalid("unexpected argument ", gpuprobe::quoted(argument));
  const std::string name = argument.substr(0, argument.find('='));
  return invalid("unknown option ", gpuprobe::quoted(name), did_you_mean(name, names));
}

// Null unless the word is an option that takes a value.
const Options::Option* valued_option(const Options& options, std::string_view word) {
  const auto found = std::ranges::find(options.all(), word, &Options::Option::name);
  const bool valued =
      word.starts_with('-') && found != options.all().end() && !found->placeholder.empty();
  return valued ? &*found : nullptr;
}

// How many of the arguments are for CLI11, which would split another program's word like "[1,2]".
std::size_t own_arguments(const Options& options, std::span<const std::string> arguments) {
  if (std::ranges::none_of(options.all(), takes_rest)) return arguments.size();
  const bool ends = std::ranges::any_of(options.all(), &Options::Option::ends_options);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_value = i > 0 && valued_option(options, arguments[i - 1]) != nullptr;
    if (arguments[i] == "--" || (ends && !is_value && !arguments[i].starts_with('-'))) return i;
  }
  return arguments.size();
}

// The first `count` arguments. CLI11 would take the next option as the value of one that has none.
Result<std::vector<std::string>> with_values(const Options& options,
                                             std::span<const std::string> arguments,
                                             std::size_t count) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < count; ++i) {
    words.push_back(arguments[i]);
    const Options::Option* option = valued_option(options, arguments[i]);
    if (option == nullptr) continue;
    if (option->placeholder == "GPU") GPUPROBE_TRY(refuse_unquoted_gpu(arguments.subspan(i)));
    if (i + 1 < count && !arguments[i + 1].starts_with("--")) continue;
    if (!option->implied) return invalid(option->name, " needs a value: ", option->placeholder);
    words.push_back(*option->implied);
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
  const std::size_t own = own_arguments(options, arguments);
  std::span<const std::string> rest = arguments.subspan(own);
  if (!rest.empty() && rest[0] == "--") rest = rest.subspan(1);
  const std::vector<std::string> words = GPUPROBE_TRY(with_values(options, arguments, own));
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
