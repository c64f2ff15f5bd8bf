#include "io/json_events.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

const char* expected_instead(rapidjson::ParseErrorCode code) {
  switch (code) {
    case rapidjson::kParseErrorDocumentRootNotSingular:
      return "nothing more";
    case rapidjson::kParseErrorObjectMissName:
      return "a name in straight double quotes";
    case rapidjson::kParseErrorObjectMissColon:
      return "a colon";
    case rapidjson::kParseErrorObjectMissCommaOrCurlyBracket:
      return "a comma or }";
    case rapidjson::kParseErrorArrayMissCommaOrSquareBracket:
      return "a comma or ]";
    case rapidjson::kParseErrorStringUnicodeEscapeInvalidHex:
    case rapidjson::kParseErrorStringUnicodeSurrogateInvalid:
    case rapidjson::kParseErrorStringEscapeInvalid:
      return "a closing quote, or text with its backslashes and control characters escaped";
    case rapidjson::kParseErrorStringMissQuotationMark:
      return "a closing quote";
    case rapidjson::kParseErrorNumberTooBig:
      return "a smaller number";
    case rapidjson::kParseErrorNumberMissFraction:
    case rapidjson::kParseErrorNumberMissExponent:
      return "a digit";
    default:
      return "a number, text in straight double quotes, true, false, null, a list or an object";
  }
}

}  // namespace

Error json_syntax_error(std::string_view text, std::size_t offset, rapidjson::ParseErrorCode code) {
  const std::string_view before = text.substr(0, offset);
  std::string_view rest = text.substr(before.size());
  if (trim(text).empty()) return invalid("not valid JSON: it is empty");
  if (rest.empty()) return invalid("not valid JSON: it is cut off before its end");
  const bool one_line = text.find('\n') == text.npos;
  const std::string problem =
      cat("not valid JSON at ",
          one_line ? "" : cat("line ", std::ranges::count(before, '\n') + 1, ", "), "column ",
          offset - before.rfind('\n'));
  rest = rest.substr(0, utf8_length(rest.substr(0, kKiB)));
  if (rest.empty()) return invalid(problem, ": the text is not UTF-8; save it as UTF-8");
  return invalid(problem, ": expected ", expected_instead(code), ", found ",
                 rest[0] == '\n' ? "the end of the line" : quoted(take_line(rest)));
}

}  // namespace gpuprobe
