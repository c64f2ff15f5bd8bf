#pragma once

#include <memory>

#include "tune/program.hpp"
#include "tune/stored.hpp"
#include "tune/tune.hpp"

namespace gpuprobe {

// The search for the block of one group of a program's launches. Not thread-safe.
class LaunchSearch {
 public:
  // `launches` are the group's in a run with no candidates. `runs` is the most that it will get.
  static Result<std::unique_ptr<LaunchSearch>> start(Api& api, const Kernel& kernel,
                                                     const Profile& gpu,
                                                     std::span<const ServedLaunch> launches,
                                                     std::size_t runs, std::uint64_t seed);

  const LaunchGroup& group() const { return group_; }
  // "blur, 1024 x 768 x 1".
  const std::string& name() const { return name_; }
  // Why there is nothing to search, or empty.
  const std::string& obstacle() const { return obstacle_; }

  // Absent once the winner is sure.
  std::optional<Dim3> next();
  // Takes the time of a run that succeeded, for the block that the group had in it.
  void report_time(const TimedRun& run, std::optional<Dim3> ordered);
  void report_failure(const Dim3& block, std::string failure);

  void add_results(PutRequest& request) const;
  TuneResult result() const;

 private:
  std::optional<std::size_t> find(const Dim3& block) const;
  Result<std::vector<Hint>> find_candidates(std::span<const Choice> choices,
                                            std::span<const ServedLaunch> launches);

  LaunchGroup group_;
  std::string name_;
  std::string obstacle_;
  Kernel kernel_;
  TuningTarget target_;
  std::vector<Record> stored_;
  SearchSpace space_;
  std::vector<Dim3> blocks_;
  std::unique_ptr<Tuner> tuner_;
  // The block that the program had before.
  std::optional<std::size_t> untuned_;
};

}  // namespace gpuprobe
