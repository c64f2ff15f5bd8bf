#include "service/store/file_store.hpp"

#include <algorithm>
#include <mutex>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/records_file.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

template <class T>
bool allows(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

bool is_flagged(const std::optional<SeenLaunch>& seen) {
  return seen && (seen->verdict == Verdict::kFails || seen->repaired || !seen->findings.empty());
}

bool matches(const Query& query, const Record& record) {
  return (!query.only_flagged || is_flagged(record.launch)) &&
         record.revision > query.after_revision.value_or(0) &&
         record.revision < query.before_revision.value_or(kUnbounded) &&
         allows(query.kinds, kind_of(record)) && allows(query.keys, record.key) &&
         (!query.subject || subject_of(record) == *query.subject) &&
         (!query.kernel_name || (record.choice && record.choice->spec.empty() &&
                                 record.choice->kernel_name == *query.kernel_name)) &&
         std::ranges::all_of(words_of_search(query.search), [&](const SearchWord& word) {
           const std::string subject = word.may_be_subject ? lower(subject_of(record)) : "";
           return cat(title_of(record), ' ', subject).find(word.text) != std::string::npos;
         });
}

class FileStore : public Store {
 public:
  FileStore(std::string path, std::string_view text) : path_(std::move(path)), unread_(text) {}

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
  Result<std::vector<RecordHead>> heads(const Query& query) override {
    std::vector<RecordHead> found;
    GPUPROBE_TRY(scan(query, [&](Record&& record) {
      found.push_back({record.key, "", subject_of(record), record.written_at, title_of(record)});
    }));
    return found;
  }
  Result<Written> write(const Stamp&, const std::function<Result<>(Transaction&)>&) override {
    return read_only();
  }
  Result<std::vector<Change>> history(const std::string&, Count, Count) override {
    return std::vector<Change>{};
  }
  Result<Undone> undo(std::optional<Count>, const Stamp&, const std::string&) override {
    return read_only();
  }

 private:
  static Error read_only() { return denied("an exported file is read-only"); }

  Result<> load() {
    if (!unread_.empty()) GPUPROBE_TRY(at("the built-in export", take_built_in()));
    unread_ = {};
    if (path_.empty()) return {};
    const std::optional<std::string> version = file_version(path_);
    if (!version) return system_error(path_);
    if (version == loaded_version_) return {};
    GPUPROBE_TRY(at(path_, take(GPUPROBE_TRY(read_text(path_, kLargestRecordsFile)))));
    loaded_version_ = version;
    return {};
  }

  Result<> take_built_in() { return take(GPUPROBE_TRY(as_text(std::string(unread_)))); }

  Result<> take(std::string_view text) {
    records_ = GPUPROBE_TRY(read_records(text));
    Count revision = 0;
    for (Record& record : records_) {
      if (record.choice) infer_how(*record.choice);
      record.key = key_of(record);
      record.revision = ++revision;
    }
    return {};
  }

  const std::string path_;
  std::string_view unread_;
  std::mutex mutex_;
  std::optional<std::string> loaded_version_;
  std::vector<Record> records_;
};

}  // namespace

std::shared_ptr<Store> open_file_store(std::string path) {
  return std::make_shared<FileStore>(std::move(path), "");
}

std::shared_ptr<Store> open_text_store(std::string_view text) {
  return std::make_shared<FileStore>("", text);
}

}  // namespace gpuprobe
