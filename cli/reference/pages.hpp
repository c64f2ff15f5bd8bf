#pragma once

#include "cli/command.hpp"

// What the help says, as data. Man pages and shell completions are made from it.
namespace gpuprobe {

Usage program_usage();
Usage usage_of(const CommandInfo& info);
// The command's own, and those that every command has.
Options options_of(Command& command, Session& session);

struct Page {
  Usage usage;
  // Descriptions only: they take no values.
  std::vector<Options::Option> positionals;
  std::vector<Options::Option> options;
  // The word and summary of each command directly below this one.
  std::vector<std::pair<std::string, std::string>> commands;
};

Page page_of(Usage usage, const Options& options);
// "gpuprobe" first, then each command and group of commands.
std::vector<Page> command_pages();

// "gpuprobe-params-pin".
std::string manual_name(std::string_view command);
std::string man_page(const Page& page);

// For the program that the first page describes. The shell is bash, zsh or fish.
Result<std::string> completion_script(std::string_view shell, std::span<const Page> pages);

}  // namespace gpuprobe
