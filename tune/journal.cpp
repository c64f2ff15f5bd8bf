#include "tune/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"
#include "io/locations.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestJournal = kGiB;

// Any word of a command may name a script or program that is being worked on.
std::string fingerprint(TuneJob job, const Profile& gpu) {
  std::vector<std::string> paths{job.file, job.source};
  for (const KernelArgument& argument : job.arguments)
    paths.insert(paths.end(), {argument.file, argument.expected});
  for (const std::string& part : job.command) {
    for (const std::string_view word : split(part, ' ')) {
      const std::string path = cat(word.starts_with('/') ? "" : job.folder, word);
      if (std::ranges::count(job.outputs, word) == 0) paths.push_back(path);
    }
  }
  job.spec.lines.clear();
  std::string facts = cat(to_json(job), gpu.name, gpu.uuid.value_or(""));
  for (const std::string& path : paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    facts += cat(' ', status.st_size, ' ', status.st_mtim.tv_sec, ' ', status.st_mtim.tv_nsec);
  }
  return hash_of(facts);
}

}  // namespace

Result<Journal> Journal::open(const TuneJob& job, const Profile& gpu, bool restart) {
  Journal journal;
  const std::string& path = journal.path_ =
      state_path(cat("tune/", fingerprint(job, gpu), ".jsonl"));
  GPUPROBE_TRY(make_folder_for(path, 0700));
  journal.file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!journal.file_) return system_error(path);
  if (flock(journal.file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return unavailable("another gpuprobe is tuning this spec on this GPU");

  const std::string text = restart ? "" : GPUPROBE_TRY(read_file(path, kLargestJournal));
  // A crash can leave half a line at the end.
  std::string_view whole = std::string_view(text).substr(0, text.rfind('\n') + 1);
  if (ftruncate(journal.file_.get(), std::ssize(whole)) != 0) return system_error(path);
  while (!whole.empty()) {
    if (auto measurement = from_json<Measurement>(take_line(whole)))
      journal.earlier_.push_back(*std::move(measurement));
  }
  return journal;
}

Result<> Journal::append(const Measurement& measurement) {
  return at(path_, write_all(file_.get(), to_json(measurement, JsonStyle::kBrief) + '\n'));
}

void Journal::remove() { unlink(path_.c_str()); }

}  // namespace gpuprobe
