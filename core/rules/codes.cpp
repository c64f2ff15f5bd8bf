#include "core/rules/codes.hpp"

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

#define GPUPROBE_CODE_ROW(name, ...) {FindingCode::name, __VA_ARGS__},
constexpr CodeRow kCodeRows[] = {GPUPROBE_CODES(GPUPROBE_CODE_ROW)};
#define GPUPROBE_WORKAROUND(name, text, workaround) workaround,
constexpr const char* kKindWorkarounds[] = {GPUPROBE_KINDS(GPUPROBE_WORKAROUND)};

constexpr std::string_view kAnyKind = "KIND";

const CodeRow& row_of(FindingCode code) { return kCodeRows[static_cast<std::size_t>(code)]; }

bool matches(const CodeRow& row, std::string_view text) {
  return row.text.starts_with(kAnyKind) ? text.ends_with(row.text.substr(kAnyKind.size()))
                                        : text == row.text;
}

}  // namespace

std::span<const CodeRow> code_table() { return kCodeRows; }

std::string code_text(FindingCode code) { return std::string(row_of(code).text); }

std::string code_text(FindingCode code, std::string_view kind) {
  const std::string_view text = row_of(code).text;
  return cat(kind, text.substr(text.find('/')));
}

const CodeRow* find_code(std::string_view text) {
  for (const CodeRow& row : kCodeRows) {
    if (matches(row, text)) return &row;
  }
  return nullptr;
}

std::optional<FindingKind> find_kind(std::string_view code_or_kind) {
  constexpr auto kWords = words_of(FindingKind{});
  for (std::size_t i = 0; i < kWords.size(); ++i) {
    if (code_or_kind.substr(0, code_or_kind.find('/')) == kWords[i])
      return static_cast<FindingKind>(i);
  }
  return std::nullopt;
}

bool is(const Finding& finding, FindingCode code) { return matches(row_of(code), finding.code); }

std::string user_workaround(const Finding& finding) {
  const CodeRow* row = find_code(finding.code);
  const std::optional<FindingKind> kind = find_kind(finding.code);
  if (row == nullptr || !kind) return "";
  const char* text = row->workaround != nullptr ? row->workaround
                                                : kKindWorkarounds[static_cast<std::size_t>(*kind)];
  // Grids and blocks grow with the input, so their numbers say how far to shrink it.
  const bool scales = kind == FindingKind::kGrid || kind == FindingKind::kBlock;
  const Count requested = finding.requested.value_or(0);
  const Count percent = scales && requested > 0 ? finding.limit.value_or(0) * 100 / requested : 0;
  return cat(text, percent > 0 && percent < 100 ? cat(", to at most ", percent, "% of this") : "");
}

}  // namespace gpuprobe
