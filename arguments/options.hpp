#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <span>

namespace gpuprobe {

// A program's or command's options, as data. Only parse() sees CLI11, which is slow to compile.
// A name that starts with "--" is an option; any other, such as "FILE", is positional.
// Values are written to the variables given, which must outlive parse().
class Options {
 public:
  struct Option {
    std::string name;
    // "BYTES"; empty for a flag.
    std::string placeholder;
    std::string help;
    std::function<Result<>(const std::string&)> take;
    bool repeats = false;
    bool required = false;
    // Taken when no value follows; without it, that is an error.
    std::optional<std::string> implied;
    // A positional that takes all from its first word on, since that is another program's.
    bool ends_options = false;
  };

  // Each returns its option, which lasts until the next is added: `.required = true`.
  Option& flag(std::string name, bool& value, std::string help);
  Option& text(std::string name, std::string placeholder, std::string& value, std::string help);
  Option& text(std::string name, std::string placeholder, std::optional<std::string>& value,
               std::string help);
  // Repeats; as a positional, it takes all the rest, and all that follows "--".
  Option& texts(std::string name, std::string placeholder, std::vector<std::string>& values,
                std::string help);
  Option& count(std::string name, std::optional<Count>& value, std::string help);
  Option& size(std::string name, std::optional<Bytes>& value, std::string help);
  Option& dimensions(std::string name, std::optional<Dim3>& value, std::string help);
  Option& add(Option option) { return options_.emplace_back(std::move(option)); }

  std::span<const Option> all() const { return options_; }

 private:
  std::vector<Option> options_;
};

struct Usage {
  // "gpuprobe params pin".
  std::string name;
  std::string summary;
  // Command lines, one on each line.
  std::string examples;
};

// Gives the help text if that was asked for, and nothing if the command should run.
Result<std::optional<std::string>> parse(const Usage& usage, const Options& options,
                                         std::span<const std::string> arguments);

}  // namespace gpuprobe
