#pragma once

#include <memory>

#include "cli/check/gpu_result.hpp"
#include "cli/check/package_result.hpp"

namespace gpuprobe {

struct FoundIn {
  std::string kernel;
  std::string gpu;
  std::string code;
  std::optional<Count> requested;
  std::string file;
};
GPUPROBE_FIELDS(FoundIn, kernel, gpu, code, requested, file)

// What follows the results in `check --json`.
struct CheckSummary {
  Count ok = 0;
  Count fails = 0;
  Count unknown = 0;
  // Findings that --ignore or --baseline removed.
  Count accepted = 0;
  // The parts of the input that could not be read.
  std::vector<std::string> errors;
  // The file or folder that was checked.
  std::string path;
  // For a kernel with findings in several files: each finding's file, which a baseline needs.
  std::vector<FoundIn> found_in;
  std::string store;
  // For an environment: each package that holds GPU code, on each GPU.
  std::vector<PackageResult> packages;
  // For an environment: what its packages' verdicts leave out.
  std::vector<std::string> unchecked;

  void count(Verdict verdict) {
    if (verdict == Verdict::kOk) ++ok;
    if (verdict == Verdict::kFails) ++fails;
    if (verdict == Verdict::kUnknown) ++unknown;
  }
};
GPUPROBE_FIELDS(CheckSummary, ok, fails, unknown, accepted, errors, path, found_in, store, packages,
                unchecked)

// One form of `check`'s output. It keeps only what it will print, not every result.
class CheckReport {
 public:
  virtual ~CheckReport() = default;
  // One result for each GPU.
  virtual void add(const CheckItem& item, std::span<const GpuResult> results) = 0;
  virtual void finish(const CheckSummary& summary) = 0;
};

// `path` is what was checked. JSON and text name a result's file only where it is another.
std::unique_ptr<CheckReport> json_report(Session& session, std::string path);
// Groups equal results. Unless `everything` is set, long lists are cut short.
std::unique_ptr<CheckReport> text_report(Session& session, std::string path,
                                         std::span<const Profile> gpus, bool everything);
// A line for each package of the summary, and what to do about those that fail.
std::unique_ptr<CheckReport> package_report(Session& session, std::span<const Profile> gpus,
                                            bool everything);
std::unique_ptr<CheckReport> sarif_report(Session& session, std::string path);

// The kernel's demangled name without its parameters, cut to a readable length.
std::string label_of(const CheckItem& item, const CheckResult& result);

}  // namespace gpuprobe
