#include "run/launcher/guarded_run.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <future>

#include "core/base/try.hpp"
#include "cuda/driver.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "run/launcher/child.hpp"

namespace gpuprobe {
namespace {

constexpr std::string_view kGuardName = "libgpuprobe_guard.so";

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  if (realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

// The private folder through which the guarded processes report.
class Mailbox {
 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  ~Mailbox() {
    const auto erase = [](const char* path, const struct stat*, int, FTW*) { return remove(path); };
    if (!folder_.empty()) nftw(folder_.c_str(), erase, 4, FTW_DEPTH | FTW_PHYS);
  }

  Result<> create(const GuardSettings& settings) {
    // Absolute, since the command may change its directory.
    const std::string parent = real_path(environment("TMPDIR").value_or("/tmp")).value_or("/tmp");
    std::string folder = parent + "/gpuprobe-run-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
      return system_error(cat("cannot make a folder in ", parent));
    folder_ = folder;
    events_ =
        Descriptor(open(cat(folder_, kEventsFile).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    const Descriptor file(
        open(cat(folder_, kSettingsFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!events_ || !file) return system_error(cat("cannot write in ", folder_));
    return write_all(file.get(), to_json(settings, JsonStyle::kBrief));
  }

  const std::string& folder() const { return folder_; }

  // Passes on the events that have been written in full since the last call.
  void read(const std::function<void(GuardEvent)>& take) {
    std::array<char, 64 * 1024> block;
    for (ssize_t size = 0; (size = ::read(events_.get(), block.data(), block.size())) > 0;) {
      pending_.append(block.data(), size);
      const std::size_t whole = pending_.rfind('\n') + 1;
      for (std::string_view lines(pending_.data(), whole); !lines.empty();) {
        Result<GuardEvent> event = from_json<GuardEvent>(take_line(lines));
        take(event ? *std::move(event)
                   : GuardEvent{.unguarded = "a report was damaged; is the disk full?"});
      }
      pending_.erase(0, whole);
    }
  }

  std::vector<Count> counters_of(const std::string& process) const {
    std::vector<Count> counters(kCounters);
    const Result<std::string> bytes =
        read_file(cat(folder_, '/', process), kCounters * sizeof(Count));
    if (bytes) std::memcpy(counters.data(), bytes->data(), bytes->size());
    return counters;
  }

 private:
  std::string folder_;
  Descriptor events_;
  std::string pending_;
};

// The variables that put the guard into the command.
Result<std::map<std::string, std::string>> prepare(Mailbox& mailbox,
                                                   const GuardSettings& settings) {
  const std::string other = environment(kInjectionVariable).value_or("");
  if (!other.empty() && !other.ends_with(kGuardName)) {
    return unavailable(kInjectionVariable, " already names another tool, ", quoted(other));
  }
  const std::string guard = GPUPROBE_TRY(find_guard());
  GPUPROBE_TRY(mailbox.create(settings));
  return std::map<std::string, std::string>{{kInjectionVariable, guard},
                                            {kGuardFolderVariable, mailbox.folder()}};
}

std::string why_nothing_was_guarded() {
  if (driver_symbol("cuInit") == nullptr) return "no NVIDIA driver is installed";
  return cat("the command did not start CUDA, or did so without ", kInjectionVariable,
             ", as in a container, under sudo or under a profiler");
}

}  // namespace

Result<std::string> find_guard() {
  const std::string program = real_path("/proc/self/exe").value_or("");
  const std::string prefix = program.substr(0, program.rfind('/')) + "/../";
  for (const char* folder : {"lib/", "lib64/", GPUPROBE_GUARD_FOLDER "/"}) {
    if (const auto path = real_path(cat(prefix, folder, kGuardName))) return *path;
  }
  return not_found(kGuardName, " is not in the lib folder beside gpuprobe's bin folder");
}

Result<GuardedRun> run_guarded(std::span<const std::string> command, const GuardSettings& settings,
                               const std::function<void(const Report&)>& on_report) {
  GuardedRun run;
  Mailbox mailbox;
  const auto variables = prepare(mailbox, settings);
  const auto take = [&](GuardEvent event) {
    if (const Report* report = run.tally.add(std::move(event))) on_report(*report);
  };
  if (!variables) take({.unguarded = variables.error().message});

  auto ended = std::async(std::launch::async, [&] {
    return run_child(command, variables ? *variables : std::map<std::string, std::string>{});
  });
  while (ended.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    mailbox.read(take);
  run.wait_status = GPUPROBE_TRY(ended.get());
  mailbox.read(take);

  run.summary =
      run.tally.count([&](const std::string& process) { return mailbox.counters_of(process); });
  run.summary.exit_status = exit_code_of(run.wait_status);
  if (run.summary.processes == 0 && run.summary.not_guarded.empty()) {
    run.summary.not_guarded = {why_nothing_was_guarded()};
  }
  return run;
}

}  // namespace gpuprobe
