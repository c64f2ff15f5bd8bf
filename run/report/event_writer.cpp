#include "run/report/event_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.hpp"
#include "io/json.hpp"
#include "run/report/text.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kCounterBytes = kCounters * sizeof(Count);

}  // namespace

EventWriter::EventWriter(const std::string& folder) {
  // Not the process id, which containers and long runs use twice.
  std::string path = folder + "/counters-XXXXXX";
  const Descriptor file(folder.empty() ? -1 : mkostemp(path.data(), O_CLOEXEC));
  void* memory = MAP_FAILED;
  if (file && posix_fallocate(file.get(), 0, kCounterBytes) == 0) {
    memory = mmap(nullptr, kCounterBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  }
  if (memory != MAP_FAILED) {
    events_path_ = cat(folder, kEventsFile);
    process_ = path.substr(folder.size() + 1);
  } else {
    memory =
        mmap(nullptr, kCounterBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (memory == MAP_FAILED) throw std::bad_alloc();
  counters_ = {static_cast<Count*>(memory), kCounters};
}

EventWriter::~EventWriter() { munmap(counters_.data(), kCounterBytes); }

void EventWriter::set_locator(Locate locate, void* context) {
  const std::lock_guard lock(mutex_);
  locator_ = {locate, context};
}

// Opened each time, since programs close descriptors that they do not know. One write keeps the
// lines of different processes apart.
bool EventWriter::append(const GuardEvent& event) const {
  const Descriptor file(open(events_path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return file && write_all(file.get(), to_json(event, JsonStyle::kBrief) + '\n');
}

void EventWriter::send(GuardEvent event) {
  event.process = process_;
  std::unique_lock lock(mutex_);
  if (const auto [locate, context] = locator_; locate != nullptr && event.report) {
    // It may wait for an interpreter's lock, whose holder may be waiting for this one.
    lock.unlock();
    std::array<char, 1024> place{};
    locate(context, place.data(), place.size() - 1);
    event.report->place = place.data();
    lock.lock();
  }
  const bool sent = append(event);
  // `run` counts the launches, and a process that outlives it has no use for them.
  if (!events_path_.empty() && (event.kernel || event.launch)) return;
  std::string text = event.unguarded ? cat("gpuprobe: not guarded: ", *event.unguarded, '\n') : "";
  if (const Report* report = tally_.add(std::move(event))) text = report_text(*report);
  if (!sent) std::ignore = write_all(STDERR_FILENO, text);
}

RunSummary EventWriter::summary() {
  const std::lock_guard lock(mutex_);
  return tally_.count(
      [&](const std::string&) { return std::vector(counters_.begin(), counters_.end()); });
}

}  // namespace gpuprobe
