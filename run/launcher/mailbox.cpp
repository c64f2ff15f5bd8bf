#include "run/launcher/mailbox.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "run/launcher/child.hpp"

namespace gpuprobe {

Mailbox::~Mailbox() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Result<> Mailbox::create(std::string_view settings_json) {
  // Absolute, since the command may change its directory.
  std::error_code error;
  std::string parent = std::filesystem::canonical(environment("TMPDIR").value_or("/tmp"), error);
  if (error) parent = "/tmp";
  std::string folder = parent + "/gpuprobe-run-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    return system_error(cat("cannot make a folder in ", parent));
  folder_ = folder;
  events_ =
      Descriptor(open(cat(folder_, kEventsFile).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  const Descriptor file(
      open(cat(folder_, kSettingsFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!events_ || !file) return system_error(cat("cannot write in ", folder_));
  return write_all(file.get(), settings_json);
}

void Mailbox::read(const std::function<void(const Report&)>& on_report,
                   const std::function<void(const DryNote&)>& on_note) {
  std::array<char, 64 * 1024> block;
  for (ssize_t size = 0; (size = ::read(events_.get(), block.data(), block.size())) > 0;) {
    pending_.append(block.data(), size);
    const std::size_t whole = pending_.rfind('\n') + 1;
    for (std::string_view lines(pending_.data(), whole); !lines.empty();) {
      Result<GuardEvent> event = from_json<GuardEvent>(take_line(lines));
      if (event && event->note && on_note) on_note(event->note.value());
      const Report* report =
          tally_.add(event ? *std::move(event)
                           : GuardEvent{.unguarded = "a report was damaged; is the disk full?"});
      if (report != nullptr && on_report) on_report(*report);
    }
    pending_.erase(0, whole);
  }
}

GuardedRun Mailbox::finish(int wait_status) {
  read({});
  RunSummary summary = tally_.count([&](const std::string& process) {
    std::vector<Count> counters(kCounters);
    const Result<std::string> bytes =
        read_file(cat(folder_, '/', process), kCounters * sizeof(Count));
    if (bytes) std::memcpy(counters.data(), bytes->data(), bytes->size());
    return counters;
  });
  summary.exit_status = exit_code_of(wait_status);
  return {wait_status, std::move(summary), std::move(tally_)};
}

}  // namespace gpuprobe
