#pragma once

#include <memory>

#include "cli/check/question.hpp"

namespace gpuprobe {

// What follows the results in `check --json`.
struct CheckSummary {
  Count ok = 0;
  Count fails = 0;
  Count unknown = 0;
  // Findings that --ignore or --baseline removed.
  Count accepted = 0;
  // The parts of the input that could not be read.
  std::vector<std::string> errors;
  std::string store;
};
GPUPROBE_FIELDS(CheckSummary, ok, fails, unknown, accepted, errors, store)

// One form of `check`'s output. It keeps only what it will print, not every result.
class CheckReport {
 public:
  virtual ~CheckReport() = default;
  // One answer for each GPU.
  virtual void add(const Question& question, std::span<const Answer> answers) = 0;
  virtual void finish(const CheckSummary& summary) = 0;
};

// Both name the file of a result only where it is not `path`.
std::unique_ptr<CheckReport> json_report(Session& session, std::string path);
// Groups equal answers. Unless `everything` is set, long lists are cut short.
std::unique_ptr<CheckReport> text_report(Session& session, std::string path,
                                         std::span<const Profile> gpus, bool everything);
std::unique_ptr<CheckReport> sarif_report(Session& session);

// The kernel's demangled name without its parameters, cut to a readable length.
std::string label_of(const Question& question, const CheckResult& result);

}  // namespace gpuprobe
