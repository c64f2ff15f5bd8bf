// Each script finds the page of the words typed so far, then offers that page's commands, options
// or files.
#include "cli/reference/pages.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

std::string escaped(std::string_view text, std::string_view specials) {
  std::string out;
  for (const char c : text)
    out += specials.find(c) == std::string_view::npos ? cat(c) : cat('\\', c);
  return out;
}

// In double quotes. Fish has no backticks, and would keep a backslash before one.
std::string word(std::string_view text, std::string_view specials = "\\\"$`") {
  return cat('"', escaped(text, specials), '"');
}

bool takes_file(const Options::Option& option) {
  return option.placeholder == "FILE" || option.placeholder == "PATH" ||
         option.placeholder == "GPU";
}

// A pattern for `case` that matches the name of any page.
std::string any_page(std::span<const Page> pages, std::string_view separator) {
  std::vector<std::string> names;
  for (const Page& page : pages) names.push_back(word(page.usage.name));
  return join(names, separator);
}

std::string bash(std::span<const Page> pages) {
  std::string cases;
  for (const Page& page : pages) {
    std::string commands;
    std::string options;
    std::string valued = " ";
    for (const auto& [name, summary] : page.commands) commands += name + ' ';
    for (const Options::Option& option : page.options) {
      options += option.name + ' ';
      if (!option.placeholder.empty() && !takes_file(option)) valued += option.name + ' ';
    }
    cases += cat("    ", word(page.usage.name), ") commands=", word(commands),
                 " options=", word(options), " valued=", word(valued), " ;;\n");
  }
  const std::string& program = pages[0].usage.name;
  return cat("_", program, "() {\n  local page=", program, R"sh( typed commands options valued
  for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $typed == -- ]] && return
    case "$page $typed" in )sh",
             any_page(pages, "|"), R"sh() page+=" $typed" ;; esac
  done
  case $page in
)sh",
             cases, R"sh(  esac
  if [[ $valued == *" $3 "* ]]; then
    compopt +o default
  elif [[ $2 == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$2")
  else
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$2")
  fi
}
complete -o default -F _)sh",
             program, ' ', program, '\n');
}

std::string zsh(std::span<const Page> pages) {
  std::string cases;
  for (const Page& page : pages) {
    cases += cat("    ", word(page.usage.name), ")\n      commands=(");
    for (const auto& [name, summary] : page.commands) {
      cases += cat("\n        ", word(cat(name, ':', summary)));
    }
    cases += ")\n      specs=(";
    for (const Options::Option& option : page.options) {
      std::string spec =
          cat(option.repeats ? "*" : "", option.name, '[', escaped(option.help, "[]\\"), ']');
      if (!option.placeholder.empty()) {
        spec += cat(':', escaped(option.placeholder, ":"), takes_file(option) ? ":_files" : ": ");
      }
      cases += cat("\n        ", word(spec));
    }
    cases += ") ;;\n";
  }
  const std::string& program = pages[0].usage.name;
  return cat("#compdef ", program, "\n_", program, "() {\n  local page=", program, R"sh(
  local -a commands specs
  while (( CURRENT > 2 )); do
    case "$page $words[2]" in
      )sh",
             any_page(pages, "|"), R"sh() page+=" $words[2]"; shift words; (( CURRENT-- )) ;;
      *) break ;;
    esac
  done
  case $page in
)sh",
             cases, R"sh(  esac
  if (( $#commands )) && [[ $PREFIX != -* ]]; then
    _describe command commands
  else
    _arguments -S : $specs '*:file:_files'
  fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _)sh",
             program, " \"$@\"; else compdef _", program, ' ', program, "; fi\n");
}

std::string fish(std::span<const Page> pages) {
  constexpr std::string_view kSpecials = "\\\"$";
  const std::string& program = pages[0].usage.name;
  std::string script = cat("function __", program, "_at\n    set -l page ", program, R"sh(
    for typed in (commandline -opc)[2..]
        test "$typed" = --; and return 1
        contains -- "$page $typed" )sh",
                           any_page(pages, " "), R"sh(; and set page "$page $typed"
    end
    test $page = "$argv"
end
)sh");
  for (const Page& page : pages) {
    const std::string start =
        cat("complete -c ", program, " -n '__", program, "_at ", page.usage.name, '\'');
    for (const auto& [name, summary] : page.commands) {
      script += cat(start, " -f -a ", name, " -d ", word(summary, kSpecials), '\n');
    }
    for (const Options::Option& option : page.options) {
      const char* value = takes_file(option) ? " -r" : option.placeholder.empty() ? "" : " -x";
      script += cat(start, " -l ", option.name.substr(2), value, " -d ",
                    word(option.help, kSpecials), '\n');
    }
  }
  return script;
}

}  // namespace

Result<std::string> completion_script(std::string_view shell, std::span<const Page> pages) {
  if (shell == "bash") return bash(pages);
  if (shell == "zsh") return zsh(pages);
  if (shell == "fish") return fish(pages);
  return invalid("the shell is bash, zsh or fish, not ", quoted(shell));
}

}  // namespace gpuprobe
