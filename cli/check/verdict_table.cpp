#include "cli/check/verdict_table.hpp"

#include <algorithm>

#include "cli/render/table.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/worst.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostRows = 20;
constexpr std::size_t kFew = Labels::kFew;

std::string cell_of(const GpuResult& one, bool launched) {
  const CheckResult& result = one.result;
  const bool ok = result.verdict == Verdict::kOk;
  const bool ptx = result.arch && result.arch->starts_with("compute_");
  // With no launch, all that is known is that the kernel loads.
  const char* word = ok && !launched ? "loads" : name_of(result.verdict);
  // Registers may limit the block, and those of PTX are not known.
  std::string cell = word;
  if (ok && ptx && !launched) cell += " <=?";
  for (const auto* findings : {&result.findings, &one.accepted}) {
    for (const Finding& finding : *findings) {
      const bool error = finding.severity == Severity::kError;
      if (error && is(finding, FindingKind::kNoKernelImage)) return "no image";
      if (error && is(finding, FindingKind::kDriverTooOld)) return "old driver";
      if (ok && is(finding, FindingCode::kEmptyKernel)) return "empty";
      if (ok && is_largest_block(finding)) cell = cat(word, " <=", finding.limit.value());
    }
  }
  if (ok && result.blocks_per_sm)
    cell.append(", ").append(Piece(*result.blocks_per_sm).text()).append("/SM");
  if (ptx) cell += " (PTX)";
  return cell;
}

// Many columns of model names would be too wide, so those get a number and a compute capability.
std::vector<std::string> header_of(std::span<const Profile> gpus,
                                   const std::vector<std::vector<std::size_t>>& columns,
                                   bool everything, std::string& legend) {
  const auto is_model = [](const Profile& gpu) { return gpu.source != Source::kArchitecture; };
  const bool numbered = columns.size() > kFew && std::any_of(gpus.begin(), gpus.end(), is_model);
  std::vector<std::string> header{"KERNEL"};
  for (const std::vector<std::size_t>& column : columns) {
    std::vector<std::string> names;
    for (const std::size_t gpu : column) names.push_back(gpus[gpu].name);
    const std::optional<ComputeCapability>& capability = gpus[column[0]].compute_capability;
    std::string title = names[0];
    if (numbered) title = cat('[', header.size(), "] ", capability ? to_text(*capability) : "?");
    if (names.size() > 1) title += cat(" +", names.size() - 1);
    if (title != names[0]) {
      const std::size_t most = everything || !is_model(gpus[column[0]]) ? names.size() : kFew;
      legend += printable(cat(title, ": ", some_of(names, most))) + '\n';
    }
    header.push_back(std::move(title));
  }
  return header;
}

std::string first_of(std::span<const std::string> names, std::size_t count, std::size_t most) {
  if (count <= most) return join(names, ", ");
  return cat(join(names.first(most), ", "), " and ", count - most, " more");
}

}  // namespace

std::string some_of(std::span<const std::string> names, std::size_t most) {
  return first_of(names, names.size(), most);
}

std::string Labels::some(std::size_t most) const { return first_of(kept_, size_, most); }

void VerdictTable::add(const std::function<std::string()>& label,
                       std::span<const GpuResult> results, bool launched) {
  std::string cells;
  for (const GpuResult& one : results) cells.append(cell_of(one, launched)).push_back('\n');
  const auto [position, added] = positions_.try_emplace(std::move(cells), rows_.size());
  if (added) {
    Row& row = rows_.emplace_back();
    for (const GpuResult& one : results) {
      row.cells.push_back(cell_of(one, launched));
      row.badness = std::max(row.badness, badness(one.result.verdict));
    }
  }
  rows_[position->second].labels.add(label, everything_);
}

std::vector<std::vector<std::size_t>> VerdictTable::columns() const {
  std::vector<std::vector<std::size_t>> columns;
  for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
    const auto same = std::find_if(columns.begin(), columns.end(), [&](const auto& column) {
      const auto agrees = [&](const Row& row) { return row.cells[column[0]] == row.cells[gpu]; };
      return gpus_.size() > kFew && std::all_of(rows_.begin(), rows_.end(), agrees);
    });
    (same == columns.end() ? columns.emplace_back() : *same).push_back(gpu);
  }
  return columns;
}

std::string VerdictTable::text() const {
  const std::vector<std::vector<std::size_t>> groups = columns();
  std::string legend;
  const std::vector<std::string> header = header_of(gpus_, groups, everything_, legend);
  std::vector<const Row*> rows;
  for (const Row& row : rows_) rows.push_back(&row);
  std::stable_sort(rows.begin(), rows.end(), [](const Row* a, const Row* b) {
    return std::pair(a->badness, a->labels.size()) > std::pair(b->badness, b->labels.size());
  });
  Table table(header);
  std::size_t lines = 0;
  std::size_t left_out = 0;
  for (const Row* row : rows) {
    if (!everything_ && lines >= kMostRows) {
      left_out += row->labels.size();
      continue;
    }
    const bool each =
        everything_ || (row->labels.size() <= kFew && rows.size() <= kMostRows / kFew);
    for (const std::string& label : each ? row->labels.kept() : std::vector{row->labels.some(1)}) {
      std::vector<std::string> cells{label};
      for (const std::vector<std::size_t>& group : groups) cells.push_back(row->cells[group[0]]);
      table.add(std::move(cells));
      ++lines;
    }
  }
  return cat(table.text(),
             left_out > 0 ? cat("and ", left_out, " more; --all lists every one\n") : "",
             legend.empty() ? "" : "\n", legend);
}

}  // namespace gpuprobe
