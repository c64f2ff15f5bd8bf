#include "run/launcher/guarded_run.hpp"

#include <climits>
#include <future>

#include "core/base/try.hpp"
#include "cuda/driver.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "run/launcher/child.hpp"
#include "run/launcher/smi_watch.hpp"

namespace gpuprobe {
namespace {

constexpr std::string_view kGuardName = "libgpuprobe_guard.so";

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  if (realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

std::string why_nothing_was_guarded() {
  if (driver_symbol("cuInit") == nullptr) return "no NVIDIA driver is installed";
  return cat("the command did not start CUDA, or did so without ", kInjectionVariable,
             ", as in a container, under sudo or under a profiler");
}

}  // namespace

Result<std::string> find_own_library(std::string_view file_name) {
  const std::string program = real_path("/proc/self/exe").value_or("");
  const std::string prefix = program.substr(0, program.rfind('/')) + "/../";
  for (const char* folder : {"lib/", "lib64/", GPUPROBE_GUARD_FOLDER "/"}) {
    if (const auto path = real_path(cat(prefix, folder, file_name))) return *path;
  }
  return not_found(file_name, " is not in the lib folder beside gpuprobe's bin folder");
}

Result<std::string> find_guard() { return find_own_library(kGuardName); }

Result<std::map<std::string, std::string>> inject_guard(Mailbox& mailbox,
                                                        const GuardSettings& settings) {
  const std::string other = environment(kInjectionVariable).value_or("");
  if (!other.empty() && !other.ends_with(kGuardName)) {
    return unavailable(kInjectionVariable, " already names another tool, ", quoted(other));
  }
  const std::string guard = GPUPROBE_TRY(find_guard());
  GPUPROBE_TRY(mailbox.create(to_json(settings, JsonStyle::kBrief)));
  std::map<std::string, std::string> variables{{kInjectionVariable, guard},
                                               {kGuardFolderVariable, mailbox.folder()}};
  if (settings.as || settings.records) GPUPROBE_TRY(watch_smi(mailbox.folder(), variables));
  return variables;
}

Result<GuardedRun> run_guarded(std::span<const std::string> command, const GuardSettings& settings,
                               const std::function<void(const Report&)>& on_report) {
  Mailbox mailbox;
  const auto variables = inject_guard(mailbox, settings);
  auto ended = std::async(std::launch::async, [&] {
    return run_child(command, variables ? *variables : std::map<std::string, std::string>{});
  });
  while (ended.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    mailbox.read(on_report);
  const int wait_status = GPUPROBE_TRY(ended.get());
  mailbox.read(on_report);
  GuardedRun run = mailbox.finish(wait_status);
  if (run.summary.processes == 0 && run.summary.not_guarded.empty()) {
    run.summary.not_guarded = {variables ? why_nothing_was_guarded() : variables.error().message};
  }
  return run;
}

}  // namespace gpuprobe
