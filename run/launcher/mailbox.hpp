#pragma once

#include <gpuprobe/result.hpp>

#include "io/file.hpp"
#include "run/report/tally.hpp"

namespace gpuprobe {

// What a run's processes have reported.
struct GuardedRun {
  int wait_status = 0;
  RunSummary summary;
  Tally tally;
};

// The private folder through which the processes of one run report. It is removed with this
// object. Not thread-safe.
class Mailbox {
 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  ~Mailbox();

  Result<> create(std::string_view settings_json);
  const std::string& folder() const { return folder_; }

  // Takes in the events that have been written since the last call. `on_report` hears of each new
  // finding, and `on_note` of a dry run's notes. Either may be empty.
  void read(const std::function<void(const Report&)>& on_report,
            const std::function<void(const DryNote&)>& on_note = {});
  // Call it once, after the command has ended.
  GuardedRun finish(int wait_status);

 private:
  std::string folder_;
  Descriptor events_;
  std::string pending_;
  Tally tally_;
};

}  // namespace gpuprobe
