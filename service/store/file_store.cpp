#include "service/store/file_store.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/records_file.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

template <class T>
bool allows(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

bool matches(const Query& query, const Record& record) {
  return record.revision > query.after_revision.value_or(0) &&
         record.revision < query.before_revision.value_or(kUnbounded) &&
         allows(query.kinds, kind_of(record)) && allows(query.keys, record.key) &&
         (!query.subject || subject_of(record) == *query.subject) &&
         (query.search.empty() || title_of(record).find(lower(query.search)) != std::string::npos);
}

class FileStore : public Store {
 public:
  explicit FileStore(std::string path) : path_(std::move(path)) {}

  Result<bool> scan(const Query& query, const std::function<void(Record&&)>& take) override {
    const std::lock_guard lock(mutex_);
    GPUPROBE_TRY(load());
    Count taken = 0;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const Record& record = records_[query.newest_first ? records_.size() - 1 - i : i];
      if (!matches(query, record)) continue;
      if (taken++ == query.limit) return true;
      take(Record(record));
    }
    return false;
  }
  Result<Count> count(const Query& query) override { return std::ssize(GPUPROBE_TRY(find(query))); }
  Result<Count> revision() override { return count({}); }
  Result<Count> wait_for_change(Count, Deadline) override { return revision(); }
  Result<Written> put(std::span<const Record>, const Stamp&) override { return read_only(); }
  Result<Written> remove(std::span<const std::string>, const Stamp&) override {
    return read_only();
  }

 private:
  static Error read_only() { return denied("an exported file is read-only"); }

  Result<> load() {
    if (path_.empty()) return {};
    struct stat status {};
    if (stat(path_.c_str(), &status) != 0) return system_error(path_);
    const std::string version = cat(status.st_ino, ' ', status.st_size, ' ', status.st_mtim.tv_sec,
                                    ' ', status.st_mtim.tv_nsec);
    if (version == loaded_version_) return {};
    records_ =
        GPUPROBE_TRY(at(path_, read_records(GPUPROBE_TRY(read_text(path_, kLargestRecordsFile)))));
    Count revision = 0;
    for (Record& record : records_) {
      record.key = key_of(record);
      record.revision = ++revision;
    }
    loaded_version_ = version;
    return {};
  }

  const std::string path_;
  std::mutex mutex_;
  std::string loaded_version_;
  std::vector<Record> records_;
};

}  // namespace

std::shared_ptr<Store> open_file_store(std::string path) {
  return std::make_shared<FileStore>(std::move(path));
}

}  // namespace gpuprobe
