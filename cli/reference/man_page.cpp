#include <algorithm>

#include "cli/reference/pages.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

// Text that can be copied from the page into a shell, and is never taken for a request.
std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    out += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : cat(c);
  }
  return out;
}

std::string item(std::string_view term, std::string_view value, std::string_view text) {
  return cat(".TP\n\\fB", roff(term), "\\fR",
             value.empty() ? "" : cat(" \\fI", roff(value), "\\fR"), '\n', roff(text), '\n');
}

std::string section(std::string_view title, std::string_view body) {
  return body.empty() ? "" : cat(".SH ", title, '\n', body);
}

std::string synopsis(const Page& page) {
  std::string line = cat("\\fB", page.usage.name, "\\fR",
                         page.commands.empty() ? "" : " \\fICOMMAND\\fR", " [\\fIOPTIONS\\fR]");
  for (const Options::Option& positional : page.positionals) {
    const std::string word = cat("\\fI", positional.name, "\\fR", positional.repeats ? "..." : "");
    line += positional.required ? cat(' ', word) : cat(" [", word, ']');
  }
  return line + '\n';
}

std::string described(std::span<const Options::Option> options) {
  std::string text;
  for (const Options::Option& option : options) {
    text += item(option.name, option.name.starts_with('-') ? option.placeholder : "", option.help);
  }
  return text;
}

std::string examples(const Usage& usage) {
  if (usage.examples.empty()) return "";
  std::string text = ".nf\n";
  for (const std::string_view line : split(trim(usage.examples), '\n')) text += roff(line) + '\n';
  return text + ".fi\n";
}

std::string environment_section() {
  return cat(item("GPUPROBE_HOME", "", "One folder for all state and the socket"),
             item("GPUPROBE_ADDRESS", "", "The daemon to ask: unix:PATH or HOST:PORT"),
             item("GPUPROBE_TOKEN_FILE", "", "Holds the credential for a daemon on TCP"),
             item("GPUPROBE_CA_FILE", "", "Holds the certificates to trust for that daemon"));
}

}  // namespace

std::string manual_name(std::string_view command) {
  std::string name(command);
  std::replace(name.begin(), name.end(), ' ', '-');
  return name;
}

std::string man_page(const Page& page) {
  const std::string name = manual_name(page.usage.name);
  const bool is_first = name == program_usage().name;
  std::string commands;
  for (const auto& [word, summary] : page.commands) {
    commands += item(word, "", cat(summary, "; see ", name, '-', word, "(1)"));
  }
  return cat(".TH ", name, " 1 \"\" \"gpuprobe ", kVersion, "\"\n",
             section("NAME", cat(roff(name), " \\- ", roff(page.usage.summary), '\n')),
             section("SYNOPSIS", synopsis(page)), section("COMMANDS", commands),
             section("ARGUMENTS", described(page.positionals)),
             section("OPTIONS", described(page.options)),
             section("ENVIRONMENT", is_first ? environment_section() : ""),
             section("EXIT STATUS", is_first ? "0 clean, 1 findings, 2 could not run.\n" : ""),
             section("EXAMPLES", examples(page.usage)),
             section("SEE ALSO", is_first ? ".BR gpuprobed (1)\n" : ".BR gpuprobe (1)\n"));
}

}  // namespace gpuprobe
