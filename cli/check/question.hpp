#pragma once

#include <deque>

#include "cli/kernel_files.hpp"
#include "core/rules/image.hpp"
#include "io/launch_lines.hpp"

namespace gpuprobe {

// One kernel or launch, which `check` answers once for each GPU.
struct Question {
  Launch launch;
  // Of every module that has the name. Empty for a kernel that the service looks up in its store.
  Images images;
  // Where it was written, if in a file of launches.
  std::string_view launches_file;
  Count line = 0;
  // The GPU whose resources stand in for the kernel's images.
  std::optional<std::string> recorded_on;
  std::optional<Count> runtime_version;
};

struct Answer {
  CheckResult result;
  // The file whose kernel decided it; empty if there is none.
  std::string_view file;
  // Where the name is in several modules: each one's findings, with its file.
  std::vector<std::pair<Finding, std::string_view>> elsewhere;

  // Takes in the result of another module that has the same name.
  void join(CheckResult other, std::string_view other_file);
  std::string_view file_of(const Finding& finding) const;
};

// What `check` was asked, with the kernels that the questions point into.
class Questions {
 public:
  Questions() = default;
  Questions(const Questions&) = delete;

  // Takes kernels from a file, archive or folder.
  Result<> load(const std::string& path, const ReadOptions& options);
  // Takes one kernel that the user described.
  void describe(Kernel kernel);

  // Asks about the kernels that `pattern` names, or all. Without kernels, it names a stored one.
  Result<> ask(const std::optional<std::string>& pattern, const Launch& launch);
  // `path`, where they were read, must outlive the questions.
  Result<> ask_lines(const std::string& path, std::vector<LaunchLine> lines);

  std::span<const Question> all() const { return questions_; }
  const KernelFiles& files() const { return files_; }
  // Null for a kernel that came from no file.
  const Origin* origin_of(const Kernel& kernel) const;

 private:
  Images keep(Kernel kernel);

  std::string path_;
  KernelFiles files_;
  std::optional<KernelIndex> index_;
  std::deque<Kernel> described_;
  std::deque<const Kernel*> pointers_;
  Images given_;
  std::vector<Question> questions_;
};

}  // namespace gpuprobe
