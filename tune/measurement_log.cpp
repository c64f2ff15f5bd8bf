#include "tune/measurement_log.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"
#include "io/locations.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestLog = kGiB;

std::set<std::string> words_in(std::span<const std::string> command) {
  std::set<std::string> words;
  for (const std::string& part : command) {
    for (const std::string_view word : split(part, ' '))
      words.emplace(word.substr(word.starts_with("./") ? 2 : 0));
  }
  return words;
}

// Any word of a command may name a script or program that is being worked on.
std::string fingerprint(TuneJob job, const Profile& gpu) {
  std::vector<std::string> paths{job.file, job.source};
  for (const KernelArgument& argument : job.arguments)
    paths.insert(paths.end(), {argument.file, argument.expected});
  const std::set<std::string> run = words_in(job.command);
  const std::set<std::string> built = words_in(job.build);
  // What both name is the program that each build writes anew.
  std::vector<std::string> words;
  std::ranges::set_symmetric_difference(run, built, std::back_inserter(words));
  for (const std::string& word : words) {
    if (std::ranges::count(job.outputs, word) == 0)
      paths.push_back(cat(word.starts_with('/') ? "" : job.folder, word));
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

Result<MeasurementLog> MeasurementLog::open(const TuneJob& job, const Profile& gpu, bool restart) {
  MeasurementLog log;
  const std::string& path = log.path_ = state_path(cat("tune/", fingerprint(job, gpu), ".jsonl"));
  GPUPROBE_TRY(make_folder_for(path, 0700));
  log.file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!log.file_) return system_error(path);
  if (flock(log.file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return unavailable("another gpuprobe is tuning this spec on this GPU");

  const std::string text = restart ? "" : GPUPROBE_TRY(read_file(path, kLargestLog));
  // A crash can leave half a line at the end.
  std::string_view whole = std::string_view(text).substr(0, text.rfind('\n') + 1);
  if (ftruncate(log.file_.get(), std::ssize(whole)) != 0) return system_error(path);
  while (!whole.empty()) {
    if (auto measurement = from_json<Measurement>(take_line(whole)))
      log.earlier_.push_back(*std::move(measurement));
  }
  return log;
}

Result<> MeasurementLog::append(const Measurement& measurement) {
  return at(path_, write_all(file_.get(), to_json(measurement, JsonStyle::kBrief) + '\n'));
}

void MeasurementLog::remove() { unlink(path_.c_str()); }

}  // namespace gpuprobe
