#pragma once

#include <list>

#include "cli/check/survey.hpp"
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

  // What --ignore or --baseline took out of the result.
  std::vector<Finding> accepted;

  // Takes in the result of another module that has the same name.
  void join(CheckResult other, std::string_view other_file);
  std::string_view file_of(const Finding& finding) const;
};

// Some questions in a row, with the recorded kernels that they point into.
struct QuestionBatch {
  std::vector<Question> questions;
  std::list<Kernel> recorded;
  std::list<const Kernel*> images;
};

// What `check` was asked. There may be millions of questions, so they are made a batch at a time.
class Questions {
 public:
  Questions() = default;
  Questions(const Questions&) = delete;

  // Takes kernels from a file, archive or folder.
  Result<> load(const std::string& path, const ReadOptions& options);
  // Takes one kernel that the user described.
  Result<> describe(Kernel kernel);

  // Asks about the kernels that `pattern` names, or all. Without kernels, it names a stored one.
  Result<> ask(const std::optional<std::string>& pattern, const Launch& launch);
  Result<> ask_lines(LaunchSurvey survey);

  // Whether any question is about a stored kernel.
  bool need_store() const { return need_store_; }
  // Returns how many batches there are, of at most `size` questions.
  std::size_t divide(Count size);
  // Thread-safe.
  Result<QuestionBatch> batch(std::size_t index) const;

  const KernelFiles& files() const { return files_; }
  // Null for a kernel that came from no file.
  const Origin* origin_of(const Kernel& kernel) const;

 private:
  Question question_of(LaunchLine&& line, QuestionBatch& batch) const;

  std::string path_;
  KernelFiles files_;
  std::optional<KernelIndex> index_;
  Kernel described_;
  std::vector<const Kernel*> given_;
  bool need_store_ = false;

  // One launch of each of these kernels,
  Launch launch_;
  std::vector<Images> selected_;
  std::size_t batch_size_ = 1;
  // or the lines of this file.
  std::optional<LaunchFile> lines_;
  std::vector<LaunchFile::Part> parts_;
  std::unordered_map<std::string, Images> named_;
};

}  // namespace gpuprobe
