#include <list>
#include <mutex>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "cuda/driver.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "run/guard/guard.h"
#include "run/guard/nvml_watch.hpp"
#include "run/guard/session.hpp"
#include "run/report/text.hpp"

namespace gpuprobe {
namespace {

// Recursive, since subscribing can start the driver, which then injects the guard.
std::recursive_mutex starting;

Result<GuardSettings> parse_settings(std::string_view json) {
  GuardSettings settings = GPUPROBE_TRY(at("the guard's settings", from_json<GuardSettings>(json)));
  if (settings.as) GPUPROBE_TRY(validate(*settings.as));
  return settings;
}

// Under `gpuprobe run`, its settings win.
Result<> start(const char* json, bool missed_calls) {
  static bool under_way = false;
  if (under_way || (GuardSession::current() != nullptr && GuardSession::current()->active()))
    return {};
  const std::string folder = environment(kGuardFolderVariable).value_or("");
  const Result<std::string> of_run = read_file(cat(folder, kSettingsFile), kMiB);
  const bool under_run = !folder.empty() && of_run;
  const std::string text = under_run ? *of_run : json != nullptr ? json : "{}";
  // None is ever destroyed: another thread may still be inside one that was stopped.
  static auto* const sessions = new std::list<GuardSession>;
  GuardSession& session =
      sessions->emplace_back(GPUPROBE_TRY(parse_settings(text)), under_run ? folder : "");
  under_way = true;
  if (sessions->size() == 1) watch_nvml(under_run ? folder : "");
  Result<> started = session.start(missed_calls);
  under_way = false;
  return started;
}

bool driver_has_started() {
  int count = 0;
  return GPUPROBE_CU(cuDeviceGetCount)(&count) == CUDA_SUCCESS;
}

const char* lasting(std::string text) {
  thread_local std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

}  // namespace
}  // namespace gpuprobe

using namespace gpuprobe;

int InitializeInjection() try {
  const std::lock_guard lock(starting);
  const Result<> started = start(nullptr, false);
  if (!started && GuardSession::current() != nullptr) {
    GuardSession::current()->events().send({.unguarded = started.error().message});
  }
  return 1;
} catch (const std::exception&) {
  // The program runs on, and `run` says that it was not guarded.
  return 1;
}

const char* gpuprobe_guard_start(const char* settings, gpuprobe_guard_locate locate,
                                 void* context) try {
  // A dry run already checks every launch, and has no CUPTI.
  if (environment(kDryFolderVariable)) return nullptr;
  const std::lock_guard lock(starting);
  if (const Result<> started = start(settings, driver_has_started()); !started)
    return lasting(started.error().message);
  GuardSession::current()->events().set_locator(locate, context);
  return nullptr;
} catch (const std::exception&) {
  return "there is no memory for the guard";
}

const char* gpuprobe_guard_summary(int as_json) try {
  RunSummary summary = GuardSession::current() != nullptr
                           ? GuardSession::current()->events().summary()
                           : RunSummary{};
  if (summary.processes == 0 && summary.not_guarded.empty())
    summary.not_guarded = {"the guard has not started"};
  return lasting(as_json != 0 ? to_json(summary) : summary_text(summary));
} catch (const std::exception&) {
  return "";
}

void gpuprobe_guard_stop() {
  const std::lock_guard lock(starting);
  if (GuardSession::current() == nullptr) return;
  GuardSession::current()->events().set_locator(nullptr, nullptr);
  GuardSession::current()->stop("");
}
