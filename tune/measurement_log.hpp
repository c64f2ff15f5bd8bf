#pragma once

#include "tune/runner.hpp"

namespace gpuprobe {

// The measurements of an unfinished run, one on each line of a file. It is locked while open.
class MeasurementLog {
 public:
  // The file is named after all that the times depend on, so a changed job starts afresh.
  static Result<MeasurementLog> open(const TuneJob& job, const Profile& gpu, bool restart);

  const std::vector<Measurement>& earlier() const { return earlier_; }
  Result<> append(const Measurement& measurement);
  // Once the results are stored.
  void remove();

 private:
  std::string path_;
  Descriptor file_;
  std::vector<Measurement> earlier_;
};

}  // namespace gpuprobe
