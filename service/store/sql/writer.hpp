#pragma once

#include <set>

#include "service/store/sql/database.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// The changes of one transaction, and the bounds that it must leave the store within.
class Writer {
 public:
  Writer(Connection& connection, Count revision)
      : connection_(connection), first_revision_(revision), revision_(revision) {}

  Result<> put(const Record& record, const Stamp& stamp);
  Result<> remove(const std::string& key, const Stamp& stamp);
  // Keeps the record's own origin and time. Of two versions the later wins, on every store alike.
  Result<> merge(const Record& record);
  Result<> set_counter(std::string_view name, Count value);
  Result<Written> finish();

  Connection& connection() { return connection_; }
  Count revision() const { return revision_; }
  // Of its last change to a published choice or spec; 0 if there was none.
  Count parameters_revision() const { return parameters_revision_; }

 private:
  Result<> upsert(const Record& record, const Stamp& stamp, std::string_view on_conflict);
  void count_change(const std::string& key, const std::string& owner);
  Result<> keep_newest(const std::string& condition, const SqlValues& parameters, Count most);
  Result<> check_quota(const std::string& owner);

  Connection& connection_;
  const Count first_revision_;
  Count revision_;
  Count parameters_revision_ = 0;
  // Where something was added, and so may be over its bound.
  std::set<std::string> grown_owners_;
  std::set<std::string> launch_owners_;
  std::set<std::string> deleting_owners_;
  std::set<std::pair<std::string, std::string>> devices_;
};

Result<Count> read_counter(Connection& connection, std::string_view name);

// Sets the body that the record's key calls for.
Result<> read_body(std::string_view json, Record& record);

// PostgreSQL cannot index long text, and mangled names can be very long.
std::string indexed_text(std::string text);

}  // namespace gpuprobe
