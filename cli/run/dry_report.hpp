#pragma once

#include "cli/findings/accepted.hpp"
#include "run/dry/launcher/dry_run.hpp"

// The three forms of a dry run's result.
namespace gpuprobe {

// One table, then each failure, then what was left unchecked. Equal lines are given once.
std::string dry_text(std::span<const CardRun> cards);
// One line, without its newline.
std::string dry_json(std::span<const CardRun> cards);
std::string dry_sarif(std::span<const CardRun> cards, std::string_view program);

// For SARIF and baselines. The result points into its arguments.
LocatedFinding locate(const Report& report, std::string_view program);
LocatedFinding locate_unknown(const Finding& unknown, const CardRun& card,
                              std::string_view program);

}  // namespace gpuprobe
