#include "cli/fit_options.hpp"

#include <algorithm>

#include "cli/command.hpp"
#include "cli/render/fit.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

// Flags go straight into a build, where no caveat can follow them.
int print_flags(Session& session, const FitResponse& response) {
  for (const FitResult& result : response.results) {
    if (result.verdict == Verdict::kOk) continue;
    session.tell(cat("no values are known to launch on ", result.gpu, ": ",
                     result.reason.value_or(join(result.unchecked, "; "))));
    return kExitFindings;
  }
  std::vector<std::string> flags;
  for (const auto& [name, value] : response.common) flags.push_back(cat("-D", name, '=', value));
  if (flags.empty()) {
    session.tell("no one set of values suits all of these GPUs");
    return kExitFindings;
  }
  session.print(cat(join(flags, " "), '\n'));
  return kExitClean;
}

}  // namespace

void FitOptions::declare(Options& options) {
  gpus_.declare(options);
  options.size("--free-memory", free_memory_,
               "What the program can allocate; the default is all but a context's share");
  options.flag("--flags", flags_, "Print the common values as -D flags for a compiler");
}

Result<int> FitOptions::answer(Session& session, FitRequest request, std::string_view place) const {
  if (flags_ && session.json) return invalid("give --flags or --json, not both");
  std::vector<GpuRef> named = GPUPROBE_TRY(gpus_.references());
  // The service groups the stored GPUs, so a fleet's profiles never travel.
  const bool has_stored =
      std::erase_if(named, [](const GpuRef& gpu) { return gpu.name == "stored"; }) > 0;
  if (has_stored) request.gpus.push_back({.name = "stored", .free_memory = free_memory_});
  if (!has_stored || !named.empty()) {
    for (Profile& gpu : GPUPROBE_TRY(resolve_profiles(session, std::move(named)))) {
      if (free_memory_)
        gpu.free_memory = std::min(*free_memory_, gpu.global_memory.value_or(*free_memory_));
      request.gpus.push_back({.profile = std::move(gpu)});
    }
  }
  const FitResponse response = GPUPROBE_TRY(at(place, session.call(request)));
  if (flags_) return print_flags(session, response);
  session.json ? session.print_json(response) : session.print(render_fit(response));
  const auto fails = [](const FitResult& result) { return result.verdict == Verdict::kFails; };
  return std::any_of(response.results.begin(), response.results.end(), fails) ? kExitFindings
                                                                              : kExitClean;
}

}  // namespace gpuprobe
