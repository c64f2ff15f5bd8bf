#include "core/kernel/ptx_syntax.hpp"

#include <charconv>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/call_graph.hpp"
#include "core/kernel/elf.hpp"
#include "core/kernel/text_search.hpp"

namespace gpuprobe::ptx {
namespace {

constexpr auto kEnd = std::string_view::npos;
// Following a function's addresses takes several times as much memory as its text.
constexpr Bytes kLargestFunction = 128 * kMiB;

constexpr std::array<bool, 256> set_of(std::string_view members) {
  std::array<bool, 256> set{};
  for (const unsigned char member : members) set[member] = true;
  return set;
}
constexpr auto kWordLetters =
    set_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%.");

bool in_word(char letter) { return kWordLetters[static_cast<unsigned char>(letter)]; }
bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

// Removes the text up to the next `mark` and the mark, and returns the text.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), before.size() + mark.size()));
  return before;
}

void skip_blanks(std::string_view& text) {
  while (!text.empty()) {
    if (is_blank(text.front())) {
      text.remove_prefix(1);
    } else if (text.front() == '/' && (text.starts_with("//") || text.starts_with("/*"))) {
      take_until(text, text[1] == '/' ? "\n" : "*/");
    } else {
      return;
    }
  }
}

// `text` starts just after an opening brace. Returns what lies before its closing brace.
Result<std::string_view> take_block(std::string_view& text) {
  const auto is_mark = [](Letters here, Letters) {
    return (here == '{') | (here == '}') | (here == '/') | (here == '"');
  };
  std::size_t depth = 1;
  for (std::size_t at = 0; (at = find_where(text, at, is_mark)) != kEnd; ++at) {
    const char letter = text[at];
    if (letter == '{') ++depth;
    if (letter == '}' && --depth == 0) {
      const std::string_view block = text.substr(0, at);
      text.remove_prefix(at + 1);
      return block;
    }
    if (letter == '"') at = text.find_first_of("\"\n", at + 1);
    if (letter == '/' && text.substr(at).starts_with("//")) at = text.find('\n', at);
    if (letter == '/' && at != kEnd && text.substr(at).starts_with("/*")) at = text.find("*/", at);
    if (at == kEnd) break;
  }
  return invalid("truncated PTX: a brace is never closed");
}

// The text inside parentheses, if they come next.
std::string_view take_list(std::string_view& text) {
  skip_blanks(text);
  if (!text.starts_with('(')) return {};
  const char* start = text.data() + 1;
  for (std::string_view token; !(token = take_token(text)).empty();) {
    if (token == ")") return {start, token.data()};
  }
  return {};
}

Result<> take_function(std::string_view& text, bool entry, Module& module) {
  Function function{.entry = entry};
  take_list(text);
  function.name = take_token(text);
  function.parameters = take_list(text);
  const char* start = text.data();
  for (std::string_view token; !(token = take_token(text)).empty();) {
    if (token == ";") return {};
    if (token == ".pragma") take_until(text, ";");
    if (token != "{") continue;
    function.directives = {start, token.data()};
    function.body = GPUPROBE_TRY(take_block(text));
    if (module.functions.size() == kMostFunctions) return too_many_functions();
    if (function.name.size() > kLongestName) {
      return too_large("a function's name is longer than the limit of ", size_text(kLongestName));
    }
    if (std::ssize(function.body) > kLargestFunction) {
      return too_large("function ", quoted(function.name), " is larger than the limit of ",
                       size_text(kLargestFunction));
    }
    module.functions.push_back(function);
    return {};
  }
  return invalid("truncated PTX: function ", quoted(function.name), " has no body");
}

}  // namespace

std::string_view take_token(std::string_view& text) {
  skip_blanks(text);
  std::size_t length = 0;
  while (length < text.size() && in_word(text[length])) ++length;
  const std::string_view token = text.substr(0, std::max<std::size_t>(length, 1));
  text.remove_prefix(token.size());
  return token;
}

std::string_view take_operand(std::string_view& text) {
  skip_blanks(text);
  std::size_t length = 0;
  for (std::ptrdiff_t depth = 0; length < text.size(); ++length) {
    const char letter = text[length];
    if (in_word(letter)) continue;
    if (letter == ',' && depth <= 0) break;
    depth += letter == '{' || letter == '[' || letter == '(';
    depth -= letter == '}' || letter == ']' || letter == ')';
  }
  std::string_view operand = text.substr(0, length);
  text.remove_prefix(std::min(text.size(), length + 1));
  while (!operand.empty() && is_blank(operand.back())) operand.remove_suffix(1);
  return operand;
}

std::optional<Statement> take_statement(std::string_view& text) {
  Statement statement;
  for (std::string_view token; !(token = take_token(text)).empty();) {
    if (token == "@") {
      statement.guard = take_token(text);
      if (statement.guard == "!") statement.guard = take_token(text);
    } else if (token == ".loc" || token == ".file") {
      take_line(text);
    } else if (in_word(token.front())) {
      // A qualifier such as L2::128B is part of its opcode.
      while (text.starts_with("::")) {
        text.remove_prefix(2);
        take_token(text);
      }
      const std::string_view word(token.data(), text.data());
      skip_blanks(text);
      if (text.starts_with(':')) return Statement{.label = word};
      statement.opcode = word;
      statement.operands = take_until(text, ";");
      return statement;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view token) {
  const bool negative = token.starts_with('-');
  if (negative) token.remove_prefix(1);
  const bool hexadecimal = token.starts_with("0x") || token.starts_with("0X");
  if (hexadecimal) token.remove_prefix(2);
  if (token.ends_with('U')) token.remove_suffix(1);
  std::uint64_t value = 0;
  const char* end = token.data() + token.size();
  const auto [stop, error] = std::from_chars(token.data(), end, value, hexadecimal ? 16 : 10);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - value : value);
}

Bytes type_size(std::string_view type) {
  if (type.starts_with("bf")) type.remove_prefix(1);
  if (type.empty() || std::string_view("busf").find(type.front()) == kEnd) return 0;
  type.remove_prefix(1);
  if (type == "32" || type == "16x2") return 4;
  return type == "64" ? 8 : type == "16" ? 2 : type == "8" ? 1 : type == "128" ? 16 : 0;
}

Declaration parse_declaration(std::string_view text) {
  const auto take_count = [&] {
    return std::max<Count>(0, parse_integer(take_token(text)).value_or(0));
  };
  Declaration declaration;
  Bytes element = 1;
  Count length = 1;
  bool pointee = false;
  for (std::string_view token; !(token = take_token(text)).empty();) {
    if (token == "[") {
      declaration.array = true;
      length = saturating_multiply(length, take_count());
    } else if (token.ends_with(".align")) {
      const Bytes alignment = take_count();
      // After .ptr it describes what the parameter points at.
      pointee |= token.starts_with(".ptr");
      if (!pointee) declaration.alignment = std::max(declaration.alignment, alignment);
    } else if (token.starts_with('.')) {
      while (!token.empty()) {
        const std::string_view part = take_until(token, ".");
        pointee |= part == "ptr";
        const Bytes factor = part == "v2" ? 2 : part == "v4" ? 4 : type_size(part);
        element = saturating_multiply(element, std::max<Bytes>(1, factor));
      }
    } else if (declaration.name.empty()) {
      declaration.name = token;
    }
  }
  declaration.size = saturating_multiply(element, length);
  declaration.alignment = std::max(declaration.alignment, element);
  return declaration;
}

Result<Module> parse_module(std::string_view text) {
  if (take_token(text) != ".version") return invalid("not PTX: it does not start with .version");
  Module module;
  const std::optional<ComputeCapability> version = parse_compute_capability(take_token(text));
  if (!version) return invalid("the PTX has a bad .version");
  module.version = version->sm();
  const auto target = take_token(text) == ".target" ? parse_target(take_token(text)) : std::nullopt;
  if (!target) return invalid("the PTX has no .target such as sm_90 after its .version");
  module.target = {ImageKind::kPtx, target->sm, target->suffix};
  bool external = false;
  for (std::string_view token; !(token = take_token(text)).empty(); external = token == ".extern") {
    if (token == ".entry" || token == ".func") {
      GPUPROBE_TRY(take_function(text, token == ".entry", module));
    } else if (token == ".shared") {
      if (module.shared.size() == kMostFunctions) {
        return too_large("over the limit of ", kMostFunctions, " shared variables");
      }
      module.shared.push_back(parse_declaration(take_until(text, ";")));
      if (external) module.shared.back().size = 0;
    } else if (token == ".global" || token == ".const") {
      if (module.variables.size() == kMostFunctions) {
        return too_large("over the limit of ", kMostFunctions, " global variables");
      }
      const std::string_view variable = take_until(text, ";");
      if (!external) module.variables.push_back({variable, token == ".const"});
    } else if (token == ".file") {
      take_line(text);
    } else if (token == "{") {
      GPUPROBE_TRY(take_block(text));
    }
  }
  return module;
}

}  // namespace gpuprobe::ptx
