#pragma once

#include <set>
#include <unordered_map>

#include "service/store/sql/history.hpp"

namespace gpuprobe {

// Makes the changes of one transaction, and keeps the store within its bounds.
class Writer : public Transaction {
 public:
  using RowsByKey = std::unordered_map<std::string, RecordRow>;
  // How many keys one statement looks up.
  static constexpr std::size_t kKeysAtOnce = 256;

  Writer(Connection& connection, const Stamp& stamp, Count revision)
      : connection_(connection),
        stamp_(stamp),
        first_revision_(revision),
        revision_(revision),
        log_(connection, stamp, revision) {}

  Count first_revision() const override { return first_revision_; }
  Result<std::vector<Record>> find(const Query& query) override;
  Result<> put(std::span<const Record> records, bool renew) override;
  Result<> remove(std::span<const std::string> keys) override;
  // Keeps each record's own origin and times. Of two versions the later wins, on every store alike.
  Result<> merge(std::span<const Record> records);
  // The writer's own rows, deleted ones too, for at most kKeysAtOnce keys.
  Result<RowsByKey> rows_of(std::vector<std::string> keys);
  Result<> set_counter(std::string_view name, Count value);
  Result<Written> finish();

  Connection& connection() { return connection_; }
  const Stamp& stamp() const { return stamp_; }
  Count revision() const { return revision_; }
  // The revision of its last change to a published choice or spec; 0 if there was none.
  Count parameters_revision() const { return parameters_revision_; }

 private:
  // Calls `write` with each record and its stored row, which has revision 0 if there is none.
  Result<> with_rows(std::span<const Record> records,
                     const std::function<Result<>(const Record&, RecordRow&)>& write);
  // Stores `row`, which is the record as it should be, in place of `stored`.
  Result<> replace(RecordRow& stored, const Record& record, RecordRow row);
  // A time never goes back, so that a slow clock cannot lose an edit when stores are merged.
  Count after(Count earlier) const { return std::max(stamp_.time, earlier + 1); }
  Result<> drop_old_run_builds();
  Result<> drop_old_marks();
  // Of the rows that match, deletes all but the newest `most`, where `and_only` allows it.
  Result<> keep_newest(const std::string& condition, const SqlValues& parameters, Count most,
                       const std::string& and_only = "");
  Result<> check_quota();

  Connection& connection_;
  const Stamp& stamp_;
  const Count first_revision_;
  Count revision_;
  Count parameters_revision_ = 0;
  ChangeLog log_;
  // What was added, and so may be over its bound.
  bool has_grown_ = false;
  bool has_launches_ = false;
  bool has_runs_ = false;
  bool has_marks_ = false;
  bool has_run_kernels_ = false;
  std::set<std::string> run_programs_;
  std::set<std::string> devices_;
};

}  // namespace gpuprobe
