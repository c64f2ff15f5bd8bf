#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/try.hpp"
#include "core/spec/expression.hpp"

namespace gpuprobe {
namespace {

using Op = Expression::Op;
using Index = std::uint32_t;

// Chained comparisons and `in` use an operand twice, so nesting them multiplies the work.
constexpr Count kLongestProgram = 4000;

struct Infix {
  std::string_view token;
  int precedence;
  Op op;
};
constexpr Infix kInfixes[] = {{"|", 1, Op::kBitOr},       {"^", 2, Op::kBitXor},
                              {"&", 3, Op::kBitAnd},      {"<<", 4, Op::kShiftLeft},
                              {">>", 4, Op::kShiftRight}, {"+", 5, Op::kAdd},
                              {"-", 5, Op::kSubtract},    {"*", 6, Op::kMultiply},
                              {"//", 6, Op::kDivide},     {"%", 6, Op::kRemainder}};

constexpr std::pair<std::string_view, std::string_view> kOtherSpellings[] = {
    {"/", "//"}, {"&&", "and"}, {"||", "or"}, {"!", "not"}, {"=", "=="}, {"?", "a if c else b"}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_letter(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (is_word_letter(text[0])) {
    const auto inside = [&](char c) {
      return is_word_letter(c) || (c == '.' && is_digit(text[0]));
    };
    return std::find_if_not(text.begin(), text.end(), inside) - text.begin();
  }
  if (static_cast<unsigned char>(text[0]) >= 0x80) return text.size();
  return is_among(text.substr(0, 2), {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"})
             ? 2
             : 1;
}

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) &&
         std::all_of(name.begin(), name.end(), is_word_letter) &&
         !is_among(name, {"and", "or", "not", "if", "else", "in", "True", "False"});
}

// Recursive descent, with Python's precedence. The first mistake ends the input.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, std::span<const std::string> names)
      : rest_(text), names_(names) {
    advance();
  }

  Result<Expression> parse() && {
    result_.root_ = conditional();
    if (!token_.empty()) unexpected();
    if (error_) return *error_;
    result_.cost_ = costs_[result_.root_];
    if (result_.cost_ > kLongestProgram)
      return too_large("it takes over ", kLongestProgram, " steps");
    return std::move(result_);
  }

 private:
  void advance() {
    rest_ = trim(rest_);
    token_ = rest_.substr(0, token_length(rest_));
    rest_.remove_prefix(token_.size());
  }
  bool take(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }
  void expect(std::string_view token) {
    if (take(token)) return;
    token_.empty() ? fail(invalid(quoted(token), " is missing")) : unexpected();
  }
  Index fail(Error error) {
    if (!error_) error_ = std::move(error);
    token_ = rest_ = {};
    return number(0);
  }
  Index unexpected() {
    for (const auto& [typed, meant] : kOtherSpellings) {
      if (token_ == typed) return fail(invalid("write ", quoted(meant), " for ", quoted(typed)));
    }
    if (token_ == ",")
      return fail(invalid(R"(unexpected ','; write dimensions as a list: ["X", "Y"])"));
    return fail(token_.empty() ? invalid("it ends too soon")
                               : invalid("unexpected ", quoted(token_),
                                         token_[0] == '>' ? "" : hidden_cause(token_)));
  }

  Index add(Op op, Index left, Index right, std::int64_t value = 0) {
    Count cost = op == Op::kPower ? 16 : 1;
    if (op != Op::kNumber && op != Op::kName) cost += costs_[left] + costs_[right];
    if (op == Op::kIf) cost += costs_[value];
    costs_.push_back(std::min(cost, kLongestProgram + 1));
    result_.nodes_.push_back({op, left, right, value});
    return static_cast<Index>(costs_.size() - 1);
  }
  Index number(std::int64_t value) { return add(Op::kNumber, 0, 0, value); }
  Index negation(Index operand) { return add(Op::kEqual, operand, number(0)); }
  Index opposite(Index operand) { return add(Op::kSubtract, number(0), operand); }

  Index nested(Index (ExpressionParser::*rule)()) {
    if (depth_ == Expression::kDeepest) {
      return fail(too_large("it is nested more than ", Expression::kDeepest, " deep"));
    }
    ++depth_;
    const Index node = (this->*rule)();
    --depth_;
    return node;
  }

  Index conditional() {
    const Index then = disjunction();
    if (!take("if")) return then;
    const Index condition = disjunction();
    expect("else");
    return add(Op::kIf, then, nested(&ExpressionParser::conditional), condition);
  }
  Index disjunction() {
    Index left = conjunction();
    while (take("or")) left = add(Op::kOr, left, conjunction());
    return left;
  }
  Index conjunction() {
    Index left = inversion();
    while (take("and")) left = add(Op::kAnd, left, inversion());
    return left;
  }
  Index inversion() {
    return take("not") ? negation(nested(&ExpressionParser::inversion)) : comparison();
  }

  Index comparison() {
    Index left = arithmetic(1);
    if (take("in")) return membership(left);
    if (take("not")) {
      expect("in");
      return negation(membership(left));
    }
    std::optional<Index> chain;
    while (is_among(token_, {"<", "<=", ">", ">=", "==", "!="})) {
      const std::string_view sign = token_;
      advance();
      const Index right = arithmetic(1);
      const Op op = sign == "==" || sign == "!=" ? Op::kEqual
                    : sign.size() == 2           ? Op::kLessEqual
                                                 : Op::kLess;
      Index test = sign[0] == '>' ? add(op, right, left) : add(op, left, right);
      if (sign == "!=") test = negation(test);
      chain = chain ? add(Op::kAnd, *chain, test) : test;
      left = right;
    }
    return chain.value_or(left);
  }
  Index membership(Index sought) {
    Index found = number(0);
    for (const Index item : list()) found = add(Op::kOr, found, add(Op::kEqual, sought, item));
    return found;
  }
  std::vector<Index> list() {
    const bool square = take("[");
    if (!square) expect("(");
    const std::string_view close = square ? "]" : ")";
    std::vector<Index> items;
    do {
      items.push_back(nested(&ExpressionParser::conditional));
    } while (take(",") && token_ != close);
    expect(close);
    return items;
  }

  Index arithmetic(int least_precedence) {
    Index left = unary();
    for (;;) {
      const Infix* infix = std::find_if(std::begin(kInfixes), std::end(kInfixes),
                                        [&](const Infix& i) { return i.token == token_; });
      if (infix == std::end(kInfixes) || infix->precedence < least_precedence) return left;
      advance();
      left = add(infix->op, left, arithmetic(infix->precedence + 1));
    }
  }
  Index unary() {
    if (take("+")) return nested(&ExpressionParser::unary);
    if (take("-")) return opposite(nested(&ExpressionParser::unary));
    if (take("~")) {
      const Index operand = nested(&ExpressionParser::unary);
      return add(Op::kBitXor, operand, number(-1));
    }
    const Index base = atom();
    return take("**") ? add(Op::kPower, base, nested(&ExpressionParser::unary)) : base;
  }

  Index atom() {
    if (take("(")) {
      const Index inner = nested(&ExpressionParser::conditional);
      expect(")");
      return inner;
    }
    if (take("True")) return number(1);
    if (take("False")) return number(0);
    const std::string_view word = token_;
    const bool numeric = !word.empty() && is_digit(word[0]);
    if (!numeric && !is_identifier(word)) return unexpected();
    advance();
    if (!numeric) return token_ == "(" ? call(word) : variable(word);
    const Result<Bytes> value = parse_size(word);
    return value ? number(*value) : fail(value.error());
  }
  Index variable(std::string_view name) {
    const std::size_t index = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (index == names_.size()) {
      const std::vector<std::string_view> known(names_.begin(), names_.end());
      return fail(invalid("no parameter is named ", quoted(name), did_you_mean(name, known)));
    }
    result_.uses_ |= std::uint64_t{1} << index;
    return add(Op::kName, 0, 0, static_cast<std::int64_t>(index));
  }
  Index call(std::string_view name) {
    if (!is_among(name, {"min", "max", "abs"})) {
      return fail(invalid("no function is named ", quoted(name), "; there are min, max and abs"));
    }
    const std::vector<Index> arguments = list();
    if ((name == "abs") != (arguments.size() == 1)) {
      return fail(invalid("abs takes one argument; min and max take two or more"));
    }
    Index result = arguments[0];
    if (name == "abs") return add(Op::kMax, result, opposite(result));
    for (const Index next : std::span(arguments).subspan(1)) {
      result = add(name == "min" ? Op::kMin : Op::kMax, result, next);
    }
    return result;
  }

  std::string_view rest_;
  std::string_view token_;
  std::span<const std::string> names_;
  Expression result_;
  std::vector<Count> costs_;
  std::optional<Error> error_;
  int depth_ = 0;
};

Result<Expression> Expression::parse(std::string_view text, std::span<const std::string> names) {
  if (text.size() > kLongest) return too_large("it has more than ", kLongest, " characters");
  if (names.size() > kMostNames) return too_large("there are more than ", kMostNames, " names");
  return ExpressionParser(text, names).parse();
}

Result<std::int64_t> constant_value(std::string_view text) {
  const Result<Expression> expression = Expression::parse(text, {});
  const char* fault = expression ? nullptr : "is not a whole number of 64 bits";
  const std::int64_t value = expression ? expression->evaluate({}, fault) : 0;
  if (fault != nullptr) return invalid(quoted(text), ' ', fault);
  return value;
}

}  // namespace gpuprobe
