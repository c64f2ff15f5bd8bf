#pragma once

#include <map>

#include "service/store/sql/rows.hpp"

// A tuner leaves 100,000 measurements, and a question nearly always needs only the fastest. Two
// columns let those be found without parsing the others.
namespace gpuprobe {

// The columns `series` and `time_order`. They are empty and 0 for all but a spec's measurements.
struct Timing {
  // The same for the measurements of one GPU, size and build, whose times can be compared.
  std::string series;
  // Sorts as the time does.
  Count order = 0;
};
Timing timing_of(const Record& record);

// Of each series, keeps the fastest rows and the one that was written last.
class FastestRows {
 public:
  explicit FastestRows(Count most) : most_(most) {}

  // `copy` gives the row, and is called only if it is kept for now.
  void offer(std::string_view owner, std::string_view series, Count order, Count revision,
             Count written_at, const std::function<RecordRow()>& copy);
  void move_to(std::deque<RecordRow>& rows) &&;

 private:
  struct Series {
    // By time. Of equal times the later revision comes first, as it does when values are served.
    std::map<std::pair<Count, Count>, RecordRow> fastest;
    RecordRow latest;
  };

  Count most_;
  // By series and owner. `name_` is the last key, kept to spare an allocation for each row.
  std::map<std::string, Series> series_;
  std::string name_;
};

}  // namespace gpuprobe
