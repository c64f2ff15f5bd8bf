#include "cli/reference/pages.hpp"

namespace gpuprobe {

Usage program_usage() {
  return {"gpuprobe", "checks and chooses CUDA launch parameters for any GPU",
          "gpuprobe check ./app --gpu sm_75+\n"
          "gpuprobe suggest ./app saxpy --elements 1e6\n"
          "gpuprobe run -- python train.py"};
}

Usage usage_of(const CommandInfo& info) {
  return {cat("gpuprobe ", info.name), info.summary, info.examples};
}

Options options_of(Command& command, Session& session) {
  Options options;
  command.declare(options);
  options.flag("--json", session.json, "Print JSON");
  return options;
}

Page page_of(Usage usage, const Options& options) {
  Page page{std::move(usage)};
  for (Options::Option option : options.all()) {
    option.take = nullptr;
    (option.name.starts_with('-') ? page.options : page.positionals).push_back(std::move(option));
  }
  page.options.push_back({.name = "--help", .help = "Print the help"});
  return page;
}

std::vector<Page> command_pages() {
  Options general;
  general.add({.name = "--version", .help = "Print the version"});
  std::vector<Page> pages{page_of(program_usage(), general)};
  std::map<std::string, std::size_t> groups;
  for (const CommandInfo& info : commands()) {
    const std::vector<std::string_view> words = split(info.name, ' ');
    std::size_t parent = 0;
    if (words.size() > 1) {
      const auto [group, is_new] = groups.emplace(words[0], pages.size());
      if (is_new) {
        const std::string summary = cat("The ", words[0], " commands");
        pages[0].commands.emplace_back(words[0], summary);
        pages.push_back(page_of({cat("gpuprobe ", words[0]), summary}, {}));
      }
      parent = group->second;
    }
    pages[parent].commands.emplace_back(words.back(), info.summary);
    Session unused;
    pages.push_back(page_of(usage_of(info), options_of(*info.make(), unused)));
  }
  return pages;
}

}  // namespace gpuprobe
