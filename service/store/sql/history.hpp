#pragma once

#include "service/store/sql/rows.hpp"

// The tables `changes` and `history`, which keep what each write replaced or removed.
namespace gpuprobe {

class Writer;

// Gathers the history of one transaction.
class ChangeLog {
 public:
  ChangeLog(Connection& connection, const Stamp& stamp, Count first_revision);

  // Call it for each record that is written. `before` is null if the record is new, and `after` is
  // null if it is removed. `written_at` is that of the new version.
  Result<> note(const RecordRow* before, const Record* after, Count written_at);
  // Saves the change, and drops the oldest ones that are past the bounds.
  Result<std::optional<Change>> finish();

 private:
  bool keeps(RecordKind kind, bool is_new, bool is_removed) const;
  Result<> start(std::string summary);
  Result<> drop_oldest();

  Connection& connection_;
  const Stamp& stamp_;
  const Count first_revision_;
  // Its id is 0 until something is noted.
  Change change_;
  Bytes bytes_ = 0;
};

Result<std::vector<Change>> read_history(Connection& connection, const std::string& owner,
                                         Count before, Count limit);

// As Store::undo. It finishes the writer.
Result<Undone> undo_change(Writer& writer, std::optional<Count> id, const std::string& request_id);

}  // namespace gpuprobe
