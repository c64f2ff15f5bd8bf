#pragma once

#include <deque>

#include "service/store/keys.hpp"
#include "service/store/sql/database.hpp"
#include "service/store/store.hpp"

// Reading the table of records.
namespace gpuprobe {

// The FROM and WHERE clauses of a query. Users' text goes in as parameters only.
class Filter {
 public:
  // The query must outlive it.
  explicit Filter(const Query& query);
  Filter(const Filter&) = delete;

  // Adds a parameter, and returns its placeholder.
  std::string bind(SqlValue parameter);
  const std::string& sql() const { return sql_; }
  const SqlValues& parameters() const { return parameters_; }

 private:
  std::string sql_;
  std::string subject_;
  std::string kernel_name_;
  std::vector<SearchWord> search_;
  SqlValues parameters_;
};

// A record whose body is still text, so that the database need not wait while it is parsed.
struct RecordRow {
  std::string key;
  std::string owner;
  std::string origin;
  Count revision = 0;
  bool deleted = false;
  Count updated_at = 0;
  std::string author;
  Count written_at = 0;
  std::string body;

  Result<Record> parse() const;
};

struct RecordRows {
  std::deque<RecordRow> rows;
  // The query's limits left some out.
  bool more = false;
};

// Kinds of record that a newer gpuprobe added are left out.
Result<RecordRows> select_rows(Connection& connection, const Query& query);

Result<Count> read_counter(Connection& connection, std::string_view name);

// Long text is indexed by its hash: PostgreSQL cannot index it, and mangled names can be very long.
constexpr std::size_t kLongestIndexed = 512;
std::string indexed_text(std::string text);

// The column by which a kernel's choices are found across builds. Empty for other records.
std::string kernel_name_column(const Record& record);

}  // namespace gpuprobe
