#include "core/kernel/ptx_body.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/numbers.hpp"
#include "core/kernel/text_search.hpp"

namespace gpuprobe::ptx {
namespace {

// "call (results), target, (arguments)", where the results are optional.
std::string_view call_target(std::string_view operands) {
  const std::string_view first = take_operand(operands);
  return first.starts_with('(') ? take_operand(operands) : first;
}

bool any_is_always_zero(std::string_view text, const std::vector<std::string_view>& registers) {
  std::unordered_map<std::string_view, bool> always_zero;
  const auto is_zero = [&](std::string_view name) {
    const auto entry = always_zero.find(name);
    return entry != always_zero.end() && entry->second;
  };
  while (std::optional<Statement> statement = take_statement(text)) {
    if (statement->opcode.starts_with('.') || statement->mnemonic() == "call") continue;
    std::string_view written = take_operand(statement->operands);
    if (written.starts_with('[')) continue;
    const std::string_view source = take_operand(statement->operands);
    const bool zero =
        statement->mnemonic() == "mov" && (parse_integer(source) == 0 || is_zero(source));
    for (std::string_view name; !(name = take_token(written)).empty();) {
      always_zero.emplace(name, true).first->second &= zero;
    }
  }
  return std::any_of(registers.begin(), registers.end(), is_zero);
}

// Only the words that start as one of the names does are looked up, so most text is skimmed.
void note_shared_uses(std::string_view text, const Names& names, Body& body) {
  const auto is_candidate = [&](Letters here, Letters next) {
    const auto comment = (here == '/') & ((next == '/') | (next == '*'));
    const auto in_word = (Letters((here | 0x20) - 'a') < 26) | (Letters(here - '0') < 10) |
                         (here == '_') | (here == '$') | (here == '%') | (here == '.');
    auto starts_name = comment & 0;
    for (const unsigned char initial : names.shared_initials) starts_name |= next == initial;
    return comment | (starts_name & ~in_word);
  };
  for (std::size_t at = 0; (at = find_where(text, at, is_candidate)) != text.npos;) {
    // Reading a token passes over any comments before it.
    std::string_view rest = text.substr(text[at] == '/' ? at : at + 1);
    const auto variable = names.shared.find(take_token(rest));
    if (variable != names.shared.end()) body.module_shared.push_back(variable->second);
    if (rest.empty()) return;
    at = std::max(at + 1, text.size() - rest.size() - 1);
  }
}

// The position of the last statement that may be a call, or declare shared or local memory. Most
// kernels have none after their first lines, so the rest need not be parsed.
std::size_t last_call_or_declaration(std::string_view text) {
  const auto is_candidate = [](Letters here, Letters next) {
    const auto ends_statement = (here <= ' ') | (here == ';') | (here == '{') | (here == '}');
    return (ends_statement & (next == '.')) | ((here == 'l') & (next == 'l'));
  };
  std::size_t last = 0;
  for (std::size_t at = 0; (at = find_where(text, at, is_candidate)) != text.npos; ++at) {
    const std::string_view rest = text.substr(at + 1);
    if (rest.starts_with(".shared") || rest.starts_with(".local")) last = at + 1;
    if (at >= 2 && text.substr(at - 2).starts_with("call")) last = at;
  }
  return last;
}

// A checkout that turns line ends into CRLF does not change the code.
std::string hash_of_code(std::string_view text) {
  if (text.find('\r') == text.npos) return hash_of(text);
  std::string plain(text);
  std::erase(plain, '\r');
  return hash_of(plain);
}

// A -G build still loads the parameters and moves them about.
bool only_returns(std::string_view text) {
  while (const std::optional<Statement> statement = take_statement(text)) {
    const std::string_view opcode = statement->opcode;
    if (opcode == "ret") return statement->guard.empty();
    const bool harmless = opcode.empty() || opcode.starts_with('.') || opcode.starts_with("mov.") ||
                          opcode.starts_with("ld.param");
    if (!harmless) break;
  }
  return false;
}

void drop_repeats(std::vector<std::uint32_t>& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

Names::Names(const Module& module) {
  for (std::uint32_t index = 0; index < module.functions.size(); ++index) {
    functions.emplace(module.functions[index].name, index);
  }
  for (std::uint32_t index = 0; index < module.shared.size(); ++index) {
    const std::string_view name = module.shared[index].name;
    if (module.shared[index].size == 0 || name.empty()) continue;
    shared.emplace(name, index);
    if (shared_initials.find(name.front()) == std::string::npos) shared_initials += name.front();
  }
}

Body read_body(std::string_view text, const Names& names) {
  Body body{.hash = hash_of_code(text), .only_returns = only_returns(text)};
  std::vector<std::string_view> indirect;
  constexpr std::size_t kTail = 64;
  body.ends = text.find("ret;", text.size() - std::min(kTail, text.size())) != text.npos;
  if (!names.shared.empty()) note_shared_uses(text, names, body);
  const std::size_t skipped = body.ends ? text.size() - last_call_or_declaration(text) : 0;
  for (std::string_view rest = text; rest.size() >= skipped;) {
    const std::optional<Statement> statement = take_statement(rest);
    if (!statement) break;
    const std::string_view mnemonic = statement->mnemonic();
    if (mnemonic == ".shared") {
      body.own_shared.push_back(parse_declaration(statement->operands));
    } else if (mnemonic == ".local") {
      body.local = saturating_add(body.local, parse_declaration(statement->operands).size);
    } else if (mnemonic == "call") {
      const std::string_view target = call_target(statement->operands);
      const auto callee = names.functions.find(target);
      if (callee == names.functions.end() || target.find("cuda") != target.npos) {
        body.called.push_back(target);
      }
      if (callee != names.functions.end()) body.callees.push_back(callee->second);
      if (target.starts_with('%')) indirect.push_back(target);
    }
    body.ends = body.ends || mnemonic == "ret" || mnemonic == "bra" || mnemonic == "exit" ||
                mnemonic == "trap" || mnemonic == "call";
  }
  drop_repeats(body.callees);
  drop_repeats(body.module_shared);
  body.calls_null = !indirect.empty() && any_is_always_zero(text, indirect);
  return body;
}

}  // namespace gpuprobe::ptx
