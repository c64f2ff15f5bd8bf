#pragma once

#include <gmock/gmock.h>

#include "run/report/events.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {

// Runs stand_in/scripted.cpp on the recorded H100, with the kernels of h100/faults.cu loaded.
class Run : public ::testing::Test {
 protected:
  Run() { home.plug_in_h100(); }

  static std::string scripted() { return build_path("stand-in-guard/scripted"); }
  static std::string load(std::string_view name = "faults") {
    return cat("load ", build_path(cat("test-kernels/guard/", name, ".fatbin")));
  }

  Outcome command(Arguments options, const Arguments& words) {
    options.insert(options.begin(), "run");
    options.emplace_back("--");
    options.insert(options.end(), words.begin(), words.end());
    return home.gpuprobe(options);
  }
  // Without the path that leads gpuprobe itself to the shared stand-in driver.
  Outcome steps(const Arguments& options, Arguments script) {
    script.insert(script.begin(),
                  {"env", "LD_LIBRARY_PATH=" + build_path("stand-in-guard/nvml"), scripted()});
    return command(options, script);
  }
  Outcome text(Arguments script, const Arguments& options = {}) {
    script.insert(script.begin(), {"init", load()});
    return steps(options, script);
  }
  // Returns the findings' codes.
  std::vector<std::string> guard(const Arguments& script, Arguments options = {}) {
    options.emplace_back("--json");
    outcome = text(script, options);
    summary = must(from_json<RunSummary>(split(trim(outcome.err), '\n').back()));
    std::vector<std::string> codes;
    for (const Report& report : summary.findings) codes.push_back(report.finding.code);
    return codes;
  }

  Home home;
  Outcome outcome;
  RunSummary summary;
};

}  // namespace gpuprobe::testing
